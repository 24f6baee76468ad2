"""These are made-up queries, and results for them of the size and kind that a web engine returns."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from urllib.parse import quote

from opencc import OpenCC

from tests.support.engines import Hit, Parameters, hit

RESULTS = 10
PAGES_PER_QUERY = 18  # Each engine picks its ten from these, so any two share about half.
SITES = [f"https://{host}.example.{end}" for host in ("www", "blog", "docs", "m") for end in ("com", "org")]

to_simplified = OpenCC("t2s").convert


@dataclass(frozen=True)
class Language:
    """A query is a place, a subject and an aspect; `{0}`, `{1}` and `{2}` in the patterns stand for them."""

    code: str
    space: str
    words: tuple[str, str, str]
    titles: list[str]
    sentences: list[str]

    def queries(self) -> Iterator[str]:
        """Every query once, in a fixed random order."""
        combinations = [" ".join(words) for words in itertools.product(*map(str.split, self.words))]
        random.Random(0).shuffle(combinations)
        return iter(combinations)


ENGLISH = Language(
    code="en",
    space=" ",
    words=(
        "Norway Chile Kenya Canada Portugal Vietnam Ireland Peru Morocco Finland Poland Mexico Iceland "
        "Greece Nepal Brazil Austria Ghana Estonia Uruguay",
        "railways fisheries libraries vineyards reservoirs hospitals bridges forests harbours museums "
        "universities wetlands orchards airports glaciers theatres mines canals dairies observatories",
        "history funding maintenance regulation ownership safety planning staffing design restoration "
        "governance accessibility insurance classification mapping",
    ),
    titles=[
        "{0}'s {1}: an introduction to their {2} | Open Atlas",
        "What the {2} of {1} in {0} can teach other countries",
        "A field guide to {1} - {2}, methods and case studies",
        "Report on {2} in {0}, with tables and regional comparisons",
        "Frequently asked questions about {1} in {0}",
    ],
    sentences=[
        "The {2} of {1} in {0} has changed considerably since the first national survey.",
        "Local authorities share responsibility with {3} independent agencies and trusts.",
        "This overview compares {1} across regions, drawing on interviews and public records.",
        "Researchers found that {2} accounted for {3} of the cases they examined.",
        "Visitors to {0} often underestimate how much depends on climate and distance.",
        "Critics argue that smaller communities were left out of the original consultation.",
        "Download the full study, including maps, definitions and {3} references.",
        "A long-running programme trains engineers, volunteers and inspectors together.",
        "Costs vary widely, and older {1} usually need more frequent attention.",
        "See also: legislation, archives, technical standards and teaching materials.",
    ],
)

TRADITIONAL = Language(
    code="zh-TW",
    space="",
    words=(
        "宜蘭 花蓮 雲林 嘉義 屏東 金門 馬祖 桃園 廣州 蘇州 長沙 廈門 蘭州 貴陽 濟南 寧波 東京 倫敦 紐約 羅馬",
        "鐵路 漁業 圖書館 茶園 水庫 醫院 橋樑 森林 港灣 博物館 大學 濕地 果園 機場 劇場 礦業 運河 "
        "農場 燈塔 廟宇",
        "歷史 經費 維護 法規 產權 安全 規劃 人力 設計 修復 治理 觀光 保險 分類 測繪",
    ),
    titles=[
        "{0}{1}的{2}：從頭說起的完整介紹｜開放百科",
        "深入了解{0}{1}，{2}經驗帶來哪些啟示？",
        "{1}{2}入門指南 - 觀念、方法與實際案例",
        "{0}地區{2}調查報告（附統計表與區域比較）",
        "關於{0}{1}的常見問題與解答",
    ],
    sentences=[
        "自從第一次全面調查以來，{0}{1}的{2}已經有了相當大的改變。",
        "地方政府與{3}個民間團體共同負責，並且定期公開執行成果。",
        "本文根據訪談紀錄和公開檔案，比較不同區域{1}的發展過程。",
        "研究人員發現，在他們檢視的案例當中，有{3}件與{2}直接相關。",
        "初次來到{0}的旅客，往往低估了氣候與距離所造成的影響。",
        "也有學者認為，規模較小的聚落並沒有被納入最初的討論範圍。",
        "完整報告收錄地圖、名詞解釋以及{3}筆參考文獻，歡迎讀者下載。",
        "這項長期計畫讓工程師、志願者和檢查員一起接受專業訓練。",
        "各地所需的費用差異很大，年代久遠的{1}通常需要更頻繁的照顧。",
        "延伸閱讀：相關條文、典藏文物、技術標準與教學資源彙整。",
    ],
)


@cache
def _patterns(script: str) -> tuple[str, list[str], list[str]]:
    language = ENGLISH if script == "latin" else TRADITIONAL
    convert = to_simplified if script == "simplified" else str
    return language.space, list(map(convert, language.titles)), list(map(convert, language.sentences))


def _script_of(query: str) -> str:
    return "latin" if query.isascii() else "simplified" if to_simplified(query) == query else "traditional"


def results(query: str, engine: str) -> list[Hit]:
    """Ten results in the query's script. No two queries share a page, so no cache can help."""
    script = _script_of(query)
    chance = random.Random(f"{engine} {query}")
    # The engines roughly agree on the order.
    pages = sorted(chance.sample(range(PAGES_PER_QUERY), RESULTS), key=lambda page: page + chance.gauss(0, 3))
    return [_result(query, page, script, engine, chance) for page in pages]


def similar_results(engine_number: int, asked: Parameters) -> list[Hit]:
    """Return ten pages made from one template, as listings are. They differ in a name, so none is a copy."""
    query = asked["q"]
    script = _script_of(query)
    space, titles, sentences = _patterns(script)
    places = (ENGLISH if script == "latin" else TRADITIONAL).words[0].split()
    words, chance = (query.split() * 3)[:3], random.Random(query)
    opening, ending = (space.join(chance.sample(sentences, 2)).format(*words, 12) for _part in range(2))
    first = engine_number * RESULTS // 2  # The three engines' lists overlap, and make twenty pages in all.
    return [
        hit(
            f"https://site{page}.example.com/{quote('-'.join(words))}",
            f"{places[page]}{space}{titles[0].format(*words)}",
            space.join([opening, places[page], ending]),
        )
        for page in range(first, first + RESULTS)
    ]


def _result(query: str, page: int, script: str, engine: str, chance: random.Random) -> Hit:
    space, titles, sentences = _patterns(script)
    words = (query.split() * 3)[:3]
    text = space.join(chance.sample(sentences, 8)).format(*words, chance.randrange(2, 999))
    tracking = "?utm_source=feed" if chance.random() < 0.1 else ""
    return hit(
        f"{SITES[page % len(SITES)]}/articles/{page}/{quote('-'.join(words))}{tracking}",
        f"{titles[page % len(titles)].format(*words)} ({page + 1})",
        text[: chance.randint(100, 200)],
        published=f"2024-{page % 12 + 1:02}-15T08:30:00" if page % 3 == 0 else None,
        engines=[engine],
    )
