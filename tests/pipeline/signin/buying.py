from testkit.trade_shop import PASSWORD


def configure(rig, shop, table=None, *, password=PASSWORD, **dataset):
    rig.secrets["TRADE_PASSWORD"] = password
    rig.configure(dataset={"sites": {shop.host: shop.table() if table is None else table}, **dataset})
    return rig


def price(rig, source_id):
    return rig.record(source_id)["data"]["price"]


def detail(rig, source_id):
    return rig.attempts(source_id)[-1].detail


def posts(site):
    return [request for request in site.requests if request.method == "POST"]
