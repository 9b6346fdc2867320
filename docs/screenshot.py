"""Draw the README's picture from what xent prints on a terminal: python docs/screenshot.py [FILE.png]"""

import contextlib
import os
import pty
import subprocess
import sys
from pathlib import Path

from matplotlib.font_manager import FontProperties, findfont
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

COMMAND = "xent compare --true 0,1,0 --pred 0.8,0.1,0.1"
WIDTH = 80
FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, MARGIN = 30, 18, 35, 36  # in pixels
DIM = (135, 140, 150)
COLOURS = TerminalTheme(
    background=(30, 33, 39),
    foreground=(220, 223, 228),
    normal=[
        (30, 33, 39),
        (240, 110, 115),
        (140, 210, 130),
        (235, 200, 115),
        (100, 170, 240),
        (200, 130, 220),
        (90, 200, 215),
        (220, 223, 228),
    ],
)


def printed_on_a_terminal(command):
    program, *arguments = command.split()
    screen, terminal = pty.openpty()
    settings = {"TERM": "xterm-256color", "COLUMNS": str(WIDTH), "PYTHONIOENCODING": "utf-8"}
    with subprocess.Popen([Path(sys.executable).with_name(program), *arguments], stdout=terminal, env=settings):
        os.close(terminal)
        printed = b""
        with contextlib.suppress(OSError):  # which is how Linux ends a terminal's output
            while piece := os.read(screen, 4096):
                printed += piece
    return printed.decode().replace("\r\n", "\n").rstrip()


def font(weight):
    return ImageFont.truetype(findfont(FontProperties(family="DejaVu Sans Mono", weight=weight)), FONT_SIZE)


def main(path):
    session = f"$ {COMMAND}\n{printed_on_a_terminal(COMMAND)}"
    lines, regular, bold = Text.from_ansi(session).split("\n"), font("normal"), font("bold")
    size = WIDTH * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN
    picture = Image.new("RGB", size, COLOURS.background_color)
    pen, console = ImageDraw.Draw(picture), Console()
    for row, line in enumerate(lines):
        for column, character in enumerate(line.plain):
            style = line.get_style_at_offset(console, column)
            colour = style.color.get_truecolor(COLOURS) if style.color else COLOURS.foreground_color
            place = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
            pen.text(place, character, DIM if style.dim else colour, bold if style.bold else regular)
    description = PngImagePlugin.PngInfo()
    description.add_itxt("Description", "\n".join(line.plain for line in lines))
    picture.save(path, pnginfo=description, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_suffix(".png"))
