import io
import zipfile

import docx
from documents import places, texts, word
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls


def add_table(document, rows):
    table = document.add_table(len(rows), len(rows[0]))
    for row, values in zip(table.rows, rows, strict=True):
        for cell, value in zip(row.cells, values, strict=True):
            cell.text = value
    return table


def test_styles_give_titles_and_lists_and_a_source_counts_paragraphs():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Confidential"
    document.styles.add_style("Chapter", 1).base_style = document.styles["Heading 1"]
    document.add_heading("Guide", 0)
    document.add_paragraph("Rules", "Chapter")
    document.add_paragraph("")
    document.add_paragraph("Be kind. We do not allow:")
    document.add_paragraph("dogs", "List Bullet")
    document.add_paragraph("smoking", "List Bullet")
    document.add_paragraph().add_run("Prices").bold = True
    add_table(document, [["Size", "Price"], ["Small", "£3"]])
    document.add_paragraph().add_run("Open all year").bold = True
    assert places(word(document), "a.docx") == [
        ("Guide: Rules", "Be kind.", ", paragraph 3"),
        ("Guide: Rules", "We do not allow: dogs; smoking", ", paragraph 3"),
        ("Guide: Rules: Prices", "Size: Small; Price: £3", ", paragraph 8"),
        ("Guide: Rules", "Open all year", ", paragraph 9"),
    ]


def test_merged_cells_count_for_each_row():
    document = docx.Document()
    table = add_table(document, [["Day", "Meal", "Price"], ["Mon", "lunch", "5"], ["", "tea", "2"]])
    table.cell(1, 0).merge(table.cell(2, 0))
    assert texts(word(document), "a.docx")[1] == "Day: Mon; Meal: tea; Price: 2"


def test_tracked_changes_are_accepted_and_hidden_text_stays_hidden():
    document = docx.Document()
    paragraph = f"""<w:sdt {nsdecls("w")}><w:sdtContent><w:p>
        <w:r><w:t xml:space="preserve">It costs </w:t></w:r>
        <w:del><w:r><w:delText>£4</w:delText></w:r></w:del><w:ins><w:r><w:t>£3</w:t></w:r></w:ins>
        <w:r><w:rPr><w:vanish/></w:rPr><w:t>secret</w:t></w:r>
        <w:r><w:rPr><w:strike w:val="0"/></w:rPr><w:t xml:space="preserve"> a </w:t></w:r>
        <w:hyperlink><w:r><w:t>day.</w:t></w:r></w:hyperlink>
        <w:r><w:pict><w:txbxContent><w:p><w:r><w:t>In a box.</w:t></w:r></w:p></w:txbxContent>
        </w:pict></w:r></w:p></w:sdtContent></w:sdt>"""
    document.element.body.insert(0, parse_xml(paragraph))
    assert texts(word(document), "a.docx") == ["It costs £3 a day.", "In a box."]


def test_a_footnote_follows_its_paragraph():
    document = docx.Document()
    mark = parse_xml(f'<w:footnoteReference {nsdecls("w")} w:id="2"/>')
    document.add_paragraph("It is free.").add_run().element.append(mark)
    document.add_paragraph("Come early.")
    note = '<w:footnote w:id="2"><w:p><w:r><w:t>Not on Sundays.</w:t></w:r></w:p></w:footnote>'
    with zipfile.ZipFile(file := io.BytesIO(word(document)), "a") as archive:
        archive.writestr("word/footnotes.xml", f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>")
    assert texts(file.getvalue(), "a.docx") == ["It is free.", "Not on Sundays.", "Come early."]
