"""English and Chinese words of degree, and which way each one points."""

from typing import NamedTuple


class Degree(NamedTuple):
    """Each field after `sense` is a regular expression of alternatives."""

    sign: int  # 1 where the word means more
    sense: str  # see Operator
    stems: str  # before -er and -est
    long: str  # after "more" and "most"
    chinese: str


DEGREES = [
    Degree(
        1,
        "",
        "high|larg|bigg|long|tall|heavi|wid|deep|thick|great|dear|prici|costli|strong|hott|warm"
        "|loud|noisi|bright|rich|wealthi|far?th|furth|steep|hard|tough|dens|roomi|broad|busi|sweet"
        "|spici|full|fatt|wett|raini|sunni|lengthi|hefti|bulki|thirsti|sharp|deadli|lofti|salti"
        "|fierc|firm|windi|snowi|mighti",
        "",
        "[高大长重多贵宽深厚远强热亮辣甜胖难久陡广粗响吵咸]|受欢迎|火|畅销|卖座|值钱|丰富|暖和",
    ),
    Degree(
        -1,
        "",
        "low|small|short|light|cheap|narrow|shallow|thinn|slimm|few|tini|weak|cold|cool|quiet|dimm"
        "|poor|near|clos|easi|mild|soft|dri|lean|brief|gentl|flatt|chilli|rar|skinni|empti|spars",
        "affordable|compact|economical|inexpensive|lightweight|portable|budget[- ]friendly",
        "[低小短轻少窄浅薄近弱冷矮瘦细淡]|便宜|实惠|划算|安静|省|简单|容易",
    ),
    Degree(1, "age", "old", "ancient|senior|elderly", "古?老|年长|悠久|旧|资深"),
    Degree(-1, "age", "young|new|fresh", "recent(?:ly)?|modern|junior", "年轻|新"),
    Degree(-1, "date", "earli|soon", "", "早|先"),
    Degree(1, "date", "lat", "", "晚|迟"),
    Degree(1, "speed", "fast|quick|speedi|swift", "", "快"),
    Degree(-1, "speed", "slow", "", "慢"),
    Degree(1, "merit", "", "", "好(?!是)|棒|佳|靠前"),
    Degree(-1, "merit", "", "", "差|烂|靠后"),
]

# By (sign, sense). They are tried after the regular forms: "most recent" is not "most".
COMPARATIVES = {(1, ""): "more", (-1, ""): "less|lesser", (1, "merit"): "better"}
COMPARATIVES |= {(-1, "merit"): "worse"}
SUPERLATIVES = {
    (-1, ""): "least|min|minimum|最不",
    (1, ""): "most|max|maximum|最(?![好近后终])",
    (-1, "merit"): "worst",
    (1, "merit"): "best|top",
    # Not in "first released" or "how long does it last".
    (-1, "date"): r"(?<=the |.['’]s |his |her )first|first(?=\W*$|,)",
    (1, "date"): r"(?<=the |.['’]s |his |her )last|(?<=out )last",
}

# By (sign, inclusive): what stands before a number, and what after it.
BOUNDS = {
    (-1, True): (
        "at most|up to|within|(?:a )?max(?:imum)?(?: of)?|<=|≤|until|no later than"
        "|budget (?:of|is)|不超过|不高于|不大于|不多于|不晚于|至多|最多|小于等于",
        "(?:or|and) (?:less|fewer|under|below|lower|earlier|before|younger|cheaper|shorter|smaller"
        "|lighter)|max|at most|tops|及?以[内下]|之内|内",
    ),
    (1, True): (
        "at least|(?:a )?min(?:imum)?(?: of)?|since|>=|≥"
        "|不低于|不少于|不小于|不早于|至少|最少|起码|大于等于|达到|满",
        "(?:or|and) (?:more|over|above|higher|later|after|up|older|longer|larger|greater|better"
        r"|bigger|heavier|newer)|\+|plus|onwards?|at least|及?以上|往上|起|以来|开外",
    ),
    (-1, False): (
        "under|below|beneath|before|prior to|pre-?|sub-?|short of|<"
        "|[低小少早短轻矮浅窄薄]于|不到|不足|不满",
        "[以之]?前",
    ),
    (1, False): (
        "over|above|beyond|after|post-?|past|exceed(?:s|ing)?|in excess of|upwards of|>"
        "|[高大多晚长重深宽厚]于|超过|超|过|破",
        "[以之]?后",
    ),
}
