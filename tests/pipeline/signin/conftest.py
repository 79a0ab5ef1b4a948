import pytest

from testkit.trade_shop import TradeShop


@pytest.fixture
def shop():
    with TradeShop() as shop:
        yield shop
