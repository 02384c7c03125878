"""Files that ship with dpscope: the theme, the icon, sample images and their profiles."""

from pathlib import Path

ASSETS = Path(__file__).parent
