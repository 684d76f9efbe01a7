from .design import Design
from .feed import Feed
from .light import LightRows
from .rule import Rule

class FedRows(LightRows):
    def __init__(self, empty: Design, rule: Rule, feed: Feed) -> None: ...
