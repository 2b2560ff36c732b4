"""The web page, as a Hugging Face Space runs it."""

from pathlib import Path

from forgery.ui.space import space_page

page = space_page(Path(__file__).parent)

if __name__ == "__main__":
    page.launch()
