"""Draws turn.svg from two real turns: python docs/draw_turn.py"""

from io import StringIO
from pathlib import Path

from rich.console import Console
from rich.text import Text

from kgchat import Chat
from kgchat.cli.views import ACCENT, Screen, turn_view
from kgchat.paths import BUNDLED, SAMPLE_KB

COLUMNS = 84
# Rich's own template fetches a font.
SVG = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {terminal_width} {terminal_height}">
<style>text {{ font: {char_height}px Menlo, Consolas, "DejaVu Sans Mono", monospace }}
{styles}</style><defs>{lines}</defs>
<rect width="100%" height="100%" rx="10" fill="#292929"/>
<g transform="translate(14 20)" xml:space="preserve">{backgrounds}{matrix}</g></svg>
"""


def main() -> None:
    shown = StringIO()
    screen = Screen(Console(file=shown, width=COLUMNS, force_terminal=True, color_system="256"))
    for chat, message in (
        (Chat(kb=SAMPLE_KB, seed=0, top=2), "Who is the director of the Titanic?"),
        (Chat(BUNDLED / "kb" / "lighthouse.md", seed=0, top=1), "When do the puffins arrive?"),
    ):
        screen.console.print(Text.assemble(("› ", ACCENT), message))
        screen.print(*turn_view(chat.say(message), screen, hints=True))
    picture = Console(file=StringIO(), width=COLUMNS + 2, record=True)
    picture.print(Text.from_ansi(shown.getvalue().rstrip()), end="\n" * 3)
    picture.save_svg(str(Path(__file__).with_name("turn.svg")), code_format=SVG, unique_id="t")


if __name__ == "__main__":
    main()
