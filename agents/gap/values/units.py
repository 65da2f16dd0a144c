"""Units, each as a dimension and a multiple of that dimension's base."""

from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    factor: float


NO_UNIT = Unit("", 1)
CURRENCIES = ("$", "€", "£", "¥")

_TABLE = """
    seconds: 0.001 ms millisecond 毫秒; 1 s sec second 秒; 60 min minute 分钟; 3600 h hr hour 小时 个小时
    seconds: 86400 day 天; 604800 week 周; 2629800 month 个月; 31557600 year yr 年
    grams: 0.001 mg 毫克; 1 g gram 克; 1000 kg kilogram kilo 千克 公斤; 453.592 lb pound 磅; 28.35 oz ounce
    metres: 0.001 mm 毫米; 0.01 cm 厘米; 1 m meter metre 米; 1000 km kilometer kilometre 公里 千米
    metres: 0.0254 inch inche 英寸; 0.3048 ft foot feet; 1609.34 mile 英里
    bytes: 1 byte; 1e3 kb kib kilobyte; 1e6 mb mib megabyte; 1e9 gb gib gigabyte; 1e12 tb tib terabyte
    hertz: 1 hz; 1e3 khz; 1e6 mhz; 1e9 ghz
    bits a second: 1e3 kbps; 1e6 mbps; 1e9 gbps
    %: 1 % percent percentage pct
    times: 1 x × times fold 倍
    $: 1 $ dollar usd 美元; 0.01 cent
    €: 1 € euro eur 欧元
    £: 1 £ gbp 英镑
    ¥: 1 ¥ 元 yuan rmb cny
"""
_UNITS = {
    name: Unit(dimension.strip(), float(group.split()[0]))
    for dimension, _, groups in (line.partition(":") for line in _TABLE.strip().splitlines())
    for group in groups.split(";")
    for name in group.split()[1:]
}
CHINESE_UNITS = sorted(
    (name for name in _UNITS if not name.isascii() and name.isalpha()), key=len, reverse=True
)


def unit_named(word: str) -> Unit | None:
    word = word.lower()
    return _UNITS.get(word) or (_UNITS.get(word[:-1]) if len(word) > 2 and word.endswith("s") else None)
