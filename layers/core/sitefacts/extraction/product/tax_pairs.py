"""One price shown twice: without tax and with it."""

from decimal import Decimal

from sitefacts.extraction.product.mentions import Mention, Role

MOST_TAX = Decimal("1.3")  # times the net amount

_TAX_RATES = (*map(Decimal, ("5.5", "7.7", "8.1", "25.5")), *range(4, 11), 15, *range(17, 26), 27)  # per cent
_CENT = Decimal("0.01")
_PAIRED_WITHIN = 100  # characters of visible text
_MAY_BE_GROSS = (Role.GROSS, Role.TOTAL, Role.UNIT)


def adds_tax(net: Decimal, gross: Decimal) -> bool:
    """Whether a usual rate of tax turns one amount into the other."""
    return any(abs(net * (100 + rate) / 100 - gross) <= _CENT for rate in _TAX_RATES)


def pair_by_tax(mentions: list[Mention]) -> None:
    """Make the gross amount the price, however small its print, and the other its net amount."""
    is_sold_by_measure = all(each.role not in (Role.CURRENT, Role.NET, Role.GROSS) for each in mentions)
    for gross in mentions:
        if gross.role not in _MAY_BE_GROSS or gross.role_alone != Role.GROSS:
            continue
        if gross.role == Role.UNIT and gross.unit and not is_sold_by_measure:
            continue  # only there for comparison
        for net in mentions:
            if _is_net_of(net, gross):
                net.role, gross.role = Role.NET, Role.GROSS
                gross.styled |= net.styled


def _is_net_of(net: Mention, gross: Mention) -> bool:
    if not net.value < gross.value <= net.value * MOST_TAX or not net.may_be_in(gross.amount.currencies):
        return False
    if abs(net.distance - gross.distance) > _PAIRED_WITHIN:
        return False
    if net.role == Role.CURRENT and not net.tax:
        # Outside a table of breaks, two on one line may be a new and a former price with one note for both.
        is_apart = gross.least is not None or not (gross.context.preceded or gross.context.followed)
        return is_apart and not net.stressed and adds_tax(net.value, gross.value)
    return net.role == Role.NET or (net.role == gross.role == Role.UNIT and net.role_alone == Role.NET)
