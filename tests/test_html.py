import pytest
from documents import places, texts

PAGE = """\
<!doctype html><title>Shop</title><style>p { color: red }</style>
<header><a href="/">Home</a> Free delivery</header>
<nav><ul><li>Offers</li></ul></nav><div class="cookie-banner">We use cookies.</div>
<main><h1>Caf&eacute; <a href="#top">¶</a></h1>
<script>
  track("A fact.")
</script>
<h2>Prices</h2>
<p>A coffee costs <del>£4</del> <b>£3</b>.<sup>[1]</sup> The terrace of
Mr
Smith is 20 m<sup>2</sup>. <!-- raise
this --> It is shady.
<p hidden>Old price.<p style="display: none">Older price.</p>
<p>We do not allow:<ul><li>dogs<li>smoking</ul>
<dl><dt>Wifi</dt><dd>free</dd></dl>
<p>Monday: 9 to 5<br>Tuesday: closed
</main><footer>All rights reserved.</footer>
"""


def test_a_page_gives_its_own_text_with_titles_and_lines():
    assert places(PAGE, "a.html") == [
        ("Café: Prices", text, f":{line}")
        for text, line in [
            ("A coffee costs £3.", 9),
            ("The terrace of Mr Smith is 20 m^2.", 9),
            ("It is shady.", 11),
            ("We do not allow: dogs; smoking", 14),
            ("Wifi: free", 15),
            ("Monday: 9 to 5", 16),
            ("Tuesday: closed", 16),
        ]
    ]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("<tr><td>Size<td>Price<tr><td>Small<td>£3", ["Size: Small; Price: £3"]),
        ("<tr><th>Colour<td>red<tr><th>Frame<td>steel", ["Colour: red", "Frame: steel"]),
        ("<tr><td>Monday<td>9:00<tr><td>Friday<td>10:00", ["Monday: 9:00", "Friday: 10:00"]),
        (
            "<tr><th colspan=2>Menu<tr><th>Size<th>Price<tr><td>Small<td>£3",
            ["Menu", "Size: Small; Price: £3"],
        ),
        (
            "<tr><th rowspan=2>Day<th colspan=2>Fare<tr><th>adult<th>child"
            "<tr><td>Mon<td rowspan=2>£5<td>£2<tr><td>Sun<td>£1",
            [
                "Day: Mon; Fare adult: £5; Fare child: £2",
                "Day: Sun; Fare adult: £5; Fare child: £1",
            ],
        ),
        (
            "<tr><td><h1>News</h1>It rains.<td>It snows.<tr><td>Bye.",
            ["It rains.", "It snows.", "Bye."],
        ),
    ],
)
def test_a_row_keeps_its_column_names(rows, expected):
    assert texts(f"<table>{rows}</table>", "a.html") == expected


def test_links_are_a_menu_unless_the_text_announces_them():
    links = "<ul>" + "".join(f"<li><a href='/{x}'>{x}</a>" for x in ("tea", "jam", "ham")) + "</ul>"
    assert texts(f"{links}<p>We sell:</p>{links}", "a.html") == ["We sell: tea; jam; ham"]


def test_a_closed_accordion_and_text_after_the_end_are_read():
    page = (
        "<h3><button>Dogs?</button></h3><div role=region hidden>Welcome.</div></html><p>Cats too."
    )
    assert places(page, "a.html") == [("Dogs?", "Welcome.", ":1"), ("Dogs?", "Cats too.", ":1")]


def test_lines_are_counted_past_the_parser_s_limit():
    assert places("<p>One." + "\n" * 70_000 + "<p>Two.", "a.html")[1][2] == ":70001"
