import csv
import gzip
import io
import json
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from kb_helpers import links, read, triples

from kgchat.errors import KgchatError
from kgchat.knowledge.kb import files
from kgchat.knowledge.kb.files import KB_SUFFIXES, graph_of, read_kb, summary

quick = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])


def read_all(contents):
    for name, text in contents.items():
        Path(name).write_text(text, encoding="utf-8")
    return read_kb(map(Path, contents))


def entities(graph):
    return [(id, graph.names[n]) for n, id in enumerate(graph.ids) if graph.tables[n]]


def values(column, cells):
    graph = graph_of([{"name": f"Thing {n}", column: cell} for n, cell in enumerate(cells)])
    return [value for _, _, value in triples(graph)]


ALIEN, HEAT = {"title": "Alien", "year": 1979}, {"title": "Heat", "year": 1995}
BY_NAME = [("Alien", "year", "1979"), ("Heat", "year", "1995")]
BY_KEY = [("m1", "year", "1979"), ("m2", "year", "1995")]


@pytest.mark.parametrize(
    ("content", "expected", "table"),
    [
        ([ALIEN, HEAT], BY_NAME, "stem"),
        (ALIEN, BY_NAME[:1], "stem"),
        ({"data": ALIEN}, BY_NAME[:1], "stem"),
        ({"m1": ALIEN, "m2": HEAT}, BY_KEY, "stem"),
        ({"version": 2, "m1": ALIEN, "m2": HEAT}, BY_KEY, "stem"),
        ({"meta": {"by": "me"}, "m1": ALIEN, "m2": HEAT}, BY_KEY, "stem"),
        ({"Alien": {"year": 1979}, "Heat": {"year": 1995}}, BY_NAME, "stem"),
        ({"films": [ALIEN, HEAT]}, BY_NAME, "films"),
        ({"films": {"m1": ALIEN, "m2": HEAT}}, BY_KEY, "films"),
        ({"films": {"m1": ALIEN, "m2": HEAT}, "people": {}}, BY_KEY, "films"),
        ({"name": "Mine", "version": 1, "films": [ALIEN, HEAT]}, BY_NAME, "films"),
        ({"meta": {"name": "Mine"}, "count": 2, "results": [ALIEN, HEAT]}, BY_NAME, "stem"),
        ({"data": {"total": 2, "films": [ALIEN, HEAT]}}, BY_NAME, "films"),
        ([["Alien", "year", 1979], ["Heat", "year", 1995]], BY_NAME, ""),
        ({"triples": [["head", "relation", "tail"], *map(list, BY_NAME)]}, BY_NAME, ""),
        ([{"object": o, "subject": s, "predicate": r} for s, r, o in BY_NAME], BY_NAME, ""),
    ],
)
def test_shapes_of_json(content, expected, table):
    graph = graph_of(content, "stem")
    assert triples(graph) == expected
    assert graph.tables[graph.subjects[0]] == table


def test_nkd_shape():
    movie = {"id": "1000000", "title": "英雄", "director": ["2000001"], "actor": [2000002, 2000009]}
    content = {
        "movie": {"1000000": movie | {"duration": "", "comments": ["很好看，画面美，值得一看"]}},
        "celebrity": {"2000001": {"name": "张艺谋"}, "2000002": {"name": "李连杰"}},
    }
    graph = read("kb.experiment", json.dumps(content))
    assert links(graph) == [("英雄", "director", "张艺谋"), ("英雄", "actor", "李连杰")]
    assert triples(graph)[2] == ("1000000", "comments", "很好看，画面美，值得一看")
    assert graph.nouns == ["kb", "movie", "title", "celebrity", "name"]
    assert summary(graph) == (
        "3 entities, 3 facts, 3 relations; dropped 1 empty field, 1 dangling id"
    )


def test_scalars_keep_their_spelling():
    text = '[{"name": " Cafe\\u0301 ", "a": 1.10, "b": 1e3, "c": true, "d": false, "e": NaN}]'
    assert triples(read("a.json", text)) == [
        ("Café", "a", "1.10"),
        ("Café", "b", "1e3"),
        ("Café", "c", "yes"),
        ("Café", "d", "no"),
    ]
    graph = read("a.yaml", "- {name: No, a: 007, b: 1.10, c: 12:30, d: ~, e: true}")
    assert triples(graph) == [
        ("No", "a", "007"),
        ("No", "b", "1.10"),
        ("No", "c", "12:30"),
        ("No", "e", "yes"),
    ]


def test_yaml_defaults_and_documents():
    text = "- &a {name: A, size: big, hue: red}\n- {<<: *a, name: B, hue: tan}\n---\nname: C\nx: y"
    assert triples(read("a.yml", text))[2:] == [
        ("B", "hue", "tan"),
        ("B", "size", "big"),
        ("C", "x", "y"),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "TITLE,year\r\nAlien,1979\r\n\r\n,\r\nHeat,1995\r\n"),
        ("a.csv", "My films, by year\n\nTitle;year\nAlien;1979\nHeat;1995"),
        ("a.csv", "My films, by year\n\nTitle,year\nAlien,1979\nHeat,1995"),
        ("a.csv", "My films,,\nFilm,year,\nAlien,1979,\nHeat,1995,"),
        ("a.csv", "sep=;\nFilm;year\nAlien;1979\nFilm;year\nHeat;1995"),
        ("a.csv", ",title,year\n0,Alien,1979\n1,Heat,1995"),
        ("a.csv", ",year\nAlien,1979\nHeat,1995"),
        ("a.csv", "title | year\nAlien | 1979\nHeat | 1995"),
        ("a.csv", "title,year,notes\nAlien,1979\nHeat,1995,N/A"),
        ("a.csv", "film,year,note,url\nAlien,1979,-,\nHeat,1995,-,"),
        ("a.csv", "title,year\nAlien,1979\nHeat,1995\nTotal,3974"),
        ("a.jsonl", json.dumps([ALIEN, HEAT], indent=1)),
        ("a.tsv", "film\tyear\tnotes\nAlien\t1979\t-\nHeat\t1995\t-"),
        ("a.txt", "title|year|notes\nAlien|1979|\nHeat|1995|-"),
        ("a.csv", "Relation,Head,Tail\nyear,Alien,1979\nyear,Heat,1995"),
        ("a.csv", "Alien,year,1979\nHeat,year,1995"),
        ("a.txt", "# films\nAlien|year|1979\n\nHeat | year | 1995\nHeat|tag|"),
        ("a.TSV", '"Alien"\t"year"\t"1979"\nHeat\tyear\t1995\t'),
        ("a.json", f"{json.dumps(ALIEN)}\n{json.dumps(HEAT)}\n"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_people_save_them(name, text, encoding):
    assert triples(read(name, text, encoding)) == BY_NAME


@pytest.mark.parametrize(
    ("encoding", "fact"),
    [
        ("cp1252", ("Amélie", "note", "Jeunet’s café – 5 €")),
        ("gbk", ("霸王别姬", "导演", "陈凯歌")),
    ],
)
@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.csv", "NAME;{1}\r\n{0};{2}\r\n"),
        ("a.json", '[{{"name": "{0}", "{1}": "{2}"}}]'),
        ("a.yaml", "- name: {0}\r\n  {1}: {2}\r\n"),
        ("a.txt", "{0}|{1}|{2}\r\n"),
        ("a.nt", '<{0}> <{1}> "{2}" .\r\n'),
    ],
)
def test_legacy_encodings(name, template, encoding, fact):
    assert triples(read(name, template.format(*fact), encoding)) == [fact]


@pytest.mark.parametrize("line", ["", "  ", "---", "...", "=====", "* * *", "-|-|-", "|||", "。"])
@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.txt", ["Alien|year|1979", "Heat|year|1995"]),
        ("a.csv", ["title,year", "Alien,1979", "Heat,1995"]),
        ("a.tsv", ["title\tyear", "Alien\t1979", "Heat\t1995"]),
    ],
)
def test_lines_that_are_blank_or_only_punctuation(name, lines, line):
    graph = read(name, f"\n{line}\n".join(["", *lines, ""]))
    assert triples(graph) == BY_NAME
    assert graph.entity_count == 2


def test_spellings_of_one_name_are_one_entity():
    lines = ["Electrons|charge|negative", "electrons|family|lepton", "Atoms|contain|ELECTRONS"]
    graph = read("a.txt", "\n".join(lines))
    assert graph.subjects[0] == graph.subjects[1] == graph.objects[2]
    assert ["|".join(triple) for triple in triples(graph)] == lines
    spellings = ["Sci-fi", "sci fi", "Ann Lee, Jr.", "Ann Lee Jr.", "B-", "B", "1-2", "1 2"]
    graph = graph_of([[f"Thing {n}", "x", text] for n, text in enumerate(spellings)])
    assert len(set(graph.objects)) == 6


def test_records_of_one_name_are_one_entity_unless_they_disagree():
    text = "name,charge,family\nElectrons,negative,\nelectrons,,lepton"
    assert read("a.csv", text).entity_count == 1
    assert read("a.csv", text + "\nElectrons,,band").entity_count == 2


def test_triples_are_kept_as_written():
    lines = ['Bowie|sang|"Heroes"', 'Bowie|sang|"Fame', "Heat|cast|Al Pacino, Val Kilmer; Jon"]
    Path("a.txt.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    graph = read_kb([Path("a.txt.gz")])
    assert ["|".join(triple) for triple in triples(graph)] == lines
    assert graph.nouns == ["a"]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Alice\tknows\tBob\nCarol\tlikes\tDan", ("Alice", "knows", "Bob")),
        ("Alice\tknows\tBob", ("Alice", "knows", "Bob")),
        ("m1\tname\tAlien\nm1\tyear\t1979", ("m1", "name", "Alien")),
        ("英雄\t导演\t张艺谋\n活着\t主演\t葛优", ("英雄", "导演", "张艺谋")),
        ("country\tcapital\tmoney\nPeru\tLima\tsol", ("Peru", "capital", "Lima")),
        ("fruit\thue\ttaste\nlime\tgreen\tsour\nkiwi\tgreen\tsweet", ("lime", "hue", "green")),
        ("片名\t导演\t主演\n英雄\t张艺谋\t李连杰", ("英雄", "导演", "张艺谋")),
    ],
)
def test_three_columns_are_triples_or_a_table(text, first):
    assert triples(read("a.tsv", text))[0] == first


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SKU,Product Name,Price\nA-1,Lamp,5", [("Lamp", "Lamp")]),
        ("Title,First Name,last_name\nCEO,Ann,Lee", [("Ann Lee", "Ann Lee")]),
        ("Employee Name,Title\nAnn,CEO", [("Ann", "Ann")]),
        ("Director Name,Title\nMann,Heat", [("Heat", "Heat")]),
        ("ID,书名,作者\n7,活着,余华", [("7", "活着")]),
        ("movieId,title,year\n7,Heat,1995", [("7", "Heat")]),
        ("rank,kind,pet\n1,cat,Tom\n2,cat,Kit", [("Tom", "Tom"), ("Kit", "Kit")]),
        ("sku,product,price\nA-1,Lamp,5\nA-2,Desk,9", [("Lamp", "Lamp"), ("Desk", "Desk")]),
        ("kind,name_en\ncat,Tom", [("Tom", "Tom")]),
        ("name.first,name.last,age\nAnn,Lee,3", [("Ann Lee", "Ann Lee")]),
        ("id,price\n7,5", [("7", "7")]),
    ],
)
def test_ids_and_names(text, expected):
    assert entities(read("a.csv", text)) == expected


def test_namesakes_duplicates_and_repeated_ids():
    graph = graph_of([HEAT, HEAT, {"title": "Heat", "year": 1986}, {"year": 2000}])
    assert entities(graph) == [("Heat", "Heat")] * 2
    assert graph.dropped == {"duplicate records": 1, "records with no name or id": 1}
    assert "1 record with no name or id" in summary(graph)
    graph = read("a.csv", "id,name,tag\n1,A,x\n1,A,y\n1,B,z")
    assert entities(graph) == [("1", "A"), ("1", "B")]
    assert len(read("a.json", '{"Heat": {"year": 1986}, "Heat": {"year": 1995}}')) == 2


def test_nested_objects():
    mann = {"name": "Mann", "born": 1943}
    graph = graph_of(
        [
            {"title": "Heat", "director": mann, "money": {"budget": 60, "gross": {"us": 67}}},
            {"title": "Ali", "writers": [mann]},
        ]
    )
    assert links(graph) == [("Heat", "director", "Mann"), ("Ali", "writers", "Mann")]
    assert graph.relations == ["director", "money budget", "money gross us", "writers", "born"]
    assert len(entities(graph)) == 3
    assert not graph.dropped


@pytest.mark.parametrize(
    ("column", "cells", "expected"),
    [
        ("x", ["a; b", "c|d"], ["a", "b", "c", "d"]),
        ("x", ["Portland, Oregon; Austin, Texas"], ["Portland, Oregon", "Austin, Texas"]),
        ("x", ["Action, War", "War, Epic"], ["Action", "War", "War", "Epic"]),
        ("主演", ["葛优、巩俐", "姜文，周润发"], ["葛优", "巩俐", "姜文", "周润发"]),
        ("cast", ["Robert Downey, Jr., Cher"], ["Robert Downey, Jr.", "Cher"]),
        ("cast", ["Al Ray, Bo Lee, and Cy Orr"], ["Al Ray", "Bo Lee", "Cy Orr"]),
        (
            "director",
            ["Al Ray and Bo Lee", "Al and Bo Coen"],
            ["Al Ray", "Bo Lee", "Al and Bo Coen"],
        ),
        ("tags", ["old (worn, used), red,, N/A"], ["old (worn, used)", "red"]),
        ("tags", ["a; ;b", "c;"], ["a", "b", "c"]),
        ("genre", ["Comedy/Drama", "drama", "Comedy"], ["Comedy", "Drama", "drama", "Comedy"]),
        ("artist", ["AC/DC", "DC"], ["AC/DC", "DC"]),
        (
            "cast",
            ["Al Ray (voice)", "voices of Al Ray, Bo Lee", "Al Ray"],
            [*["Al Ray"] * 2, "Bo Lee", "Al Ray"],
        ),
        (
            "cast",
            ["Al Ray (II)", "Al Ray", "Bo Lee (voice)"],
            ["Al Ray (II)", "Al Ray", "Bo Lee (voice)"],
        ),
        ("x", ["烤鸭、炸酱面", "小笼包，生煎"], ["烤鸭", "炸酱面", "小笼包", "生煎"]),
        ("x", ["老人、儿童", "不宜孕妇、幼儿"], ["老人", "儿童", "不宜孕妇、幼儿"]),
        ("features", ["wifi, pool", "No wifi, pool"], ["wifi", "pool", "No wifi, pool"]),
        ("tags", ["no nuts, no eggs"], ["no nuts", "no eggs"]),
        ("years", ["1990, 1994"], ["1990", "1994"]),
    ],
)
def test_joined_lists_are_split(column, cells, expected):
    assert values(column, cells) == expected


@pytest.mark.parametrize("column", ["特点", "标签", "features"])
@pytest.mark.parametrize(
    "cell",
    [
        "位于市中心，收藏陶瓷、书画",
        "收藏陶瓷、书画等文物",
        "分布于长江、黄河流域",
        "周二闭馆；节假日除外",
        "daily; except holidays",
    ],
)
def test_prose_stays_whole_among_lists(column, cell):
    assert values(column, ["甲、乙", "乙、丙", "丙、丁", cell])[6:] == [cell]


def test_chinese_clauses_are_no_list():
    cells = ["色泽翠绿，香气浓郁，滋味甘醇，形似雀舌", "始建于明代，是两代的皇宫"]
    assert values("特点", cells) == cells


@pytest.mark.parametrize(
    "content",
    [
        [["title", "year"], ["Alien", 1979], ["Heat", 1995]],
        [["title", "year", "tag"], ["Alien", 1979], ["Heat", 1995, None]],
        {"columns": ["title", "year"], "index": [0, 1], "data": [["Alien", 1979], ["Heat", 1995]]},
        {"title": {"0": "Alien", "1": "Heat"}, "year": {"0": 1979, "1": 1995}},
        {"title": ["Alien", "Heat"], "year": [1979, 1995]},
        {"records": [{"fields": ALIEN}, {"fields": HEAT}]},
    ],
)
def test_tables_as_data_frames_and_services_export_them(content):
    assert triples(read("a.json", json.dumps(content))) == BY_NAME


def test_a_note_beside_a_table_costs_only_itself():
    graph = read("a.csv", "title,year,\nAlien,1979,\nHeat,1995,check this\n")
    assert triples(graph) == BY_NAME
    assert graph.dropped == {"fields with no column name": 1}


@pytest.mark.parametrize("column", ["x", "location", "author", "details"])
@pytest.mark.parametrize(
    "cells",
    [
        ["Washington, D.C.", "Portland, Oregon", "Seattle, Washington"],
        ["Robert Downey, Jr.", "Acme, Inc."],
        ["Austen, Jane", "Le Guin, Ursula"],
        ["1,200", "12,345,678", "2,5"],
        ["March 3, 1990", "Monday, May 4th, 2020"],
        ["12 Oak Street, Leeds, West Yorkshire, UK"],
        ["It is small, but it does the job; most people like it a lot."],
        ["small, but strong"],
        ["这部电影很好看，值得一看。"],
    ],
)
def test_commas_that_join_nothing(column, cells):
    assert values(column, cells) == cells


def test_places_stay_whole_under_any_header():
    cells = ["San Diego, New Mexico", "Portland, Oregon, USA", "Paris, France", "France"]
    for column in ("x", "campus", "headquarters", "premises", "Place of birth", "shipping city"):
        assert values(column, cells) == cells


def test_small_numbers_link_only_with_a_hint():
    graph = read(
        "staff.csv",
        "id,name,rating,children,manager,store_id,friend_ids\n"
        '1,Ann,2,2,,1,"2,3"\n2,Bo,3,1,1.0,1,\n3,Cy,1,2,9,2,\n',
    )
    assert links(graph) == [
        ("Ann", "friend_ids", "Bo"),
        ("Ann", "friend_ids", "Cy"),
        ("Bo", "manager", "Ann"),
    ]
    assert graph.dropped["dangling ids"] == 1


def test_ids_link_across_files_and_stay_apart():
    graph = read_all(
        {
            "films.csv": "id,title,studio,director,stars\n1,Heat,2,1,2\n2,Ali,1,1,1",
            "studios.csv": "id,name\n1,Sony\n2,Warner",
            "people.json": '[{"id": 1, "name": "Mann"}, {"id": 2, "name": "Smith"}]',
            "roles.csv": "film_id,person_id\n2,2\n7,1",
            "more.txt": "Heat|sequel|Ali\nHeat|mood|Sony\nHeat|mood|dark",
        }
    )
    assert links(graph) == [
        ("Heat", "studio", "Warner"),
        ("Heat", "director", "Mann"),
        ("Ali", "studio", "Sony"),
        ("Ali", "director", "Mann"),
        ("Ali", "person_id", "Smith"),
        ("Heat", "sequel", "Ali"),
    ]
    assert len(entities(graph)) == 6


def test_names_link_only_in_columns_of_that_sort():
    graph = graph_of(
        [
            {"title": "Drama", "genre": "Drama", "director": "Ed Wood"},
            {"title": "Ed Wood", "genre": "Drama", "sequel": "I, Robot"},
            {"title": "I, Robot", "sequel": "Twin"},
            {"title": "Twin", "year": 1},
            {"title": "Twin", "year": 2, "sequel": "Twin"},
        ]
    )
    assert links(graph) == [("Ed Wood", "sequel", "I, Robot"), ("Twin", "sequel", "Twin")]
    assert not links(graph_of({"Drama": {"year": 2010}, "Heat": {"genre": "Drama"}}))


def test_a_code_that_is_no_id_is_kept_beside_dangling_ones():
    graph = graph_of(
        {
            "films": [{"id": "m1", "title": "Heat", "maker": ["c1", "c2", "c9"], "disc": "m2"}],
            "firms": [{"id": "c1", "name": "Fox"}, {"id": "c2", "name": "Sony"}],
        }
    )
    assert [value for _, _, value in triples(graph)] == ["c1", "c2", "m2"]
    assert graph.dropped == {"dangling ids": 1}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '[{"name": "A"},\n{"name" 1}]', "line 2, column 9: not valid JSON"),
        ("a.jsonl", '{"name": "A"}\n\n{"name":\n{}', "line 3.*not valid JSON"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.json", '[{"name": "A", "x": ' + "[" * 99 + "]" * 99 + "}]", "record 1, is nested"),
        ("a.json", '[["a", "b", "c"], ["a", "b"]]', "record 2"),
        ("a.json", "[1, 2]", "no facts"),
        ("a.json", '[{"name": "A"}]', "no facts"),
        ("a.yaml", "- name: A\n  x: y: z", "line 2: not valid YAML"),
        ("a.yaml", "- name: A\n  x: \x01", "line 2: not valid YAML"),
        ("a.yaml", BOMB, "aliases expand"),
        ("a.yaml", "&a [*a]", "stands for nothing"),
        ("a.yaml", "[" * 100_000, "line 1.*nest"),
        ("a.csv", "name,price\nA,1\nB,1,200", "line 3: 3 cells"),
        ("a.csv", "name,price\nA,1,100\nB,1,200", "line 2: 3 cells"),
        ("a.csv", "name,price,hue\nA,1,red\nB,red", "line 3: 2 cells"),
        ("a.csv", 'name,hue\nA,"red\nB,tan', "line 2: a quote"),
        ("a.csv", "Alien,1979\nHeat,1995", "line 1.*header"),
        ("a.csv", "name,price\n", "no facts"),
        ("a.txt", "a|r|b\nc|r|d\ne|r", "line 3: a triple has 3 fields"),
        ("a.txt", "a|r|b|x\nc|r|d\ne|r|f", "line 1: a triple has 3 fields"),
        ("a.txt", "Some prose, and more.\nIt goes on, and on.", "--pool"),
        ("a.xlsx", "PK", "cannot be read as a workbook"),
        ("a.parquet", "PAR1", "known KB format"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_file_and_the_place(name, text, message):
    with pytest.raises(KgchatError, match=f"^{name}.*{message}") as error:
        read(name, text)
    assert "\n" not in str(error.value)


def test_paths(tmp_path, monkeypatch, capsys):
    with pytest.raises(KgchatError, match="is a folder"):
        read_kb([tmp_path])
    with pytest.raises(KgchatError, match="does not exist"):
        read_kb([Path("elsewhere/movies.json")])
    (tmp_path / "kb").mkdir()
    (tmp_path / "kb" / "movies.json").write_text(json.dumps([ALIEN]))
    monkeypatch.setattr(files, "BUNDLED", tmp_path)
    assert triples(read_kb([Path("movies.json")])) == BY_NAME[:1]
    assert "bundled" in capsys.readouterr().err
    assert triples(read("movies.json", json.dumps([HEAT]))) == BY_NAME[1:]
    assert not capsys.readouterr().err
    monkeypatch.setattr(files, "MAX_FILE_MEGABYTES", 1)
    with pytest.raises(KgchatError, match="limit of 1 MB"):
        read("big.txt", "a|b|c\n" * 200_000)


def as_table(records, delimiter):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


cell = st.text("abNo07.,;|\t\"' :#é英", max_size=8)
tables = st.lists(
    st.fixed_dictionaries({"name": cell.map("n{}".format), "size": cell, "Made in": cell}),
    min_size=1,
    max_size=6,
).map(lambda records: [*records, {"name": "Last", "size": "big", "Made in": "Peru"}])


@quick
@given(tables)
def test_every_format_gives_the_same_triples(records):
    texts = [
        ("a.json", json.dumps(records)),
        ("a.jsonl", "\n".join(map(json.dumps, records))),
        ("a.yaml", yaml.safe_dump(records, sort_keys=False)),
        ("a.tsv", as_table(records, "\t")),
        *(("a.csv", as_table(records, delimiter)) for delimiter in ",;|"),
    ]
    for name, text in texts:
        assert sorted(triples(read(name, text))) == sorted(triples(graph_of(records))), text


keys = st.sampled_from(["id", "name", "data", "parent", "a_id", "tags", "s", "p", "o", "", "1"])
scalars = st.none() | st.booleans() | st.integers(0, 3) | st.floats() | cell
anything = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=4)
)


@quick
@given(anything)
def test_any_content_gives_a_sound_graph_or_an_error(content):
    try:
        graph = graph_of(content)
    except KgchatError:
        return
    assert all(part and part == part.strip() for triple in triples(graph) for part in triple)


pieces = st.sampled_from([*'\n\n,,;|\t"[]{}:- &*1a', "name", "id", "head", "tail", "rel", ": "])


@quick
@given(st.lists(pieces, max_size=30).map("".join))
def test_any_text_gives_a_graph_or_an_error(text):
    # Text is no workbook, and each try at one starts a process.
    for suffix in (s for s in KB_SUFFIXES if not s.startswith((".xls", ".ods"))):
        try:
            assert len(read(f"a{suffix}", text))
        except KgchatError as error:
            assert str(error).startswith(f"a{suffix}")
