"""Reads the page of a study."""

import base64
from html.parser import HTMLParser

AWKWARD = '=1+1 <script>alert("x")</script> $a_$ é'


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.text, self.images = set(), "", {}
        self.feed((folder / "index.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        found = dict(attributes)
        assert "href" not in found
        if "src" in found:
            self.images[found["alt"]] = base64.b64decode(found["src"].split("png;base64,")[1])

    def handle_data(self, data):
        self.text += data
