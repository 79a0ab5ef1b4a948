"""What an office file's archive says beside its text: slides, sheets, language, and what is not read."""

import io
import re
import secrets
import zipfile
from collections import Counter
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from sitefacts.documents.document import number_ranges
from sitefacts.documents.office_runs import as_shown
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.wording import counted

MAX_UNPACKED_BYTES = 500 * 2**20

_OFFICE = "http://schemas.openxmlformats.org"
_SLIDES, _SLIDE_LINKS = "ppt/presentation.xml", "ppt/_rels/presentation.xml.rels"
_DIVIDER = (
    f'<p:sld xmlns:p="{_OFFICE}/presentationml/2006/main" xmlns:a="{_OFFICE}/drawingml/2006/main"><p:cSld>'
    "<p:spTree><p:sp><p:txBody><a:p><a:r><a:t>{}</a:t></a:r></a:p></p:txBody></p:sp></p:spTree></p:cSld></p:sld>"
)
_PLURALS = {"page header or footer": "page headers or footers", "text box": "text boxes"}
# What the converter passes over: its name, the parts that may hold it, and the mark of each one in them.
_UNREAD = (
    ("picture", r"word/document\d*|ppt/slides/\w+|xl/drawings/\w+", rb"<(?:\w+:)?(?:blip|imagedata)\b"),
    (
        "comment",
        r"word/comments|ppt/comments/\w+|xl/(?:comments/)?comments?\d*",
        rb"<(?:\w+:)?(?:comment|cm) ",
    ),
    ("page header or footer", r"word/(?:header|footer)\d*", rb"(?s)<w:t[ >][^<]*[^\s\d<>]{2}.*"),
    ("chart", r"xl/charts/chart\w*", rb"(?s).+"),
    ("text box", r"xl/drawings/\w+", rb"<(?:\w+:)?txBody\b"),
    ("hidden row", r"xl/worksheets/\w+", rb'<(?:\w+:)?row [^>]*\bhidden="(?:1|true)"[^>]*(?<!/)>'),
    ("hidden column range", r"xl/worksheets/\w+", rb'<(?:\w+:)?col [^>]*\bhidden="(?:1|true)"'),
    ("embedded object", r"word/document\d*", rb"<(?:\w+:)?(?:OLEObject|altChunk|objectEmbed)\b"),
    (
        "embedded object",
        r"xl/embeddings/.+|ppt/embeddings/(?!Microsoft_Excel_(?:Work)?[sS]heet).+",
        rb"(?s).+",
    ),
)


class Package:
    def __init__(self, body: bytes) -> None:
        self._body = body
        self._changed: dict[str, bytes] = {}  # parts, as the converter is to get them
        self._hidden_runs = 0
        self._archive = zipfile.ZipFile(io.BytesIO(body))
        self._names = dict.fromkeys(self._archive.namelist())
        if sum(member.file_size for member in self._archive.infolist()) > MAX_UNPACKED_BYTES:
            raise SourceFault("too_large", f"the file unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB")

    @property
    def has_macros(self) -> bool:
        return any(name.lower().endswith("vbaproject.bin") for name in self._names)

    @property
    def title(self) -> str:
        return self._part("docProps/core.xml").findtext("{*}title") or ""

    def language(self) -> str | None:
        """The one that most of the text is marked with, for its spelling to be checked."""
        default = self._part("word/styles.xml").find("{*}docDefaults//{*}lang")
        letters = Counter[str | None]()
        for name in self._matching(r"word/document\d*|ppt/slides/\w+"):
            for run in self._part(name).iterfind(".//{*}r"):
                own = _attribute(run.find("{*}rPr/{*}lang"), "val") or _attribute(run.find("{*}rPr"), "lang")
                letters[own or _attribute(default, "val")] += len(run.findtext("{*}t") or "")
        marked = max(letters, key=letters.__getitem__, default=None)
        return marked or self._part("docProps/core.xml").findtext("{*}language") or None

    def unread(self) -> list[str]:
        counts = Counter({"hidden text run": self._hidden_runs})
        for thing, parts, mark in _UNREAD:
            for name in self._matching(parts):
                counts[thing] += len(re.findall(mark, self._archive.read(name)))
        notes = [counted(count, thing, _PLURALS.get(thing)) for thing, count in counts.items() if count]
        for sheet in self._part("xl/workbook.xml").iterfind("{*}sheets/{*}sheet"):
            if sheet.get("state", "visible") != "visible":
                notes.append(f"hidden sheet {sheet.get('name')}")
        if hidden := [number for number, is_shown in enumerate(self._slides_shown(), 1) if not is_shown]:
            notes.append(f"hidden slide{'s' * (len(hidden) > 1)} {number_ranges(hidden)}")
        return notes

    def cells(self) -> int:
        sheets = map(self._archive.read, self._matching(r"xl/worksheets/\w+"))
        return sum(sheet.count(b"</c>") + sheet.count(b":c>") for sheet in sheets)

    def for_converter(self) -> bytes:
        """The file with its runs as they show, and with any dividers."""
        for name in self._matching(r"word/(?:document\d*|footnotes|endnotes)|ppt/(?:slides|notesSlides)/\w+"):
            xml = self._archive.read(name).decode(errors="surrogateescape")
            shown, hidden = as_shown(xml)
            self._hidden_runs += hidden
            if shown != xml:
                self._changed[name] = shown.encode(errors="surrogateescape")
        if not self._changed:
            return self._body
        with zipfile.ZipFile(written := io.BytesIO(), "w") as archive:
            for name in self._names | self._changed:
                archive.writestr(name, self._changed.get(name) or self._archive.read(name))
        return written.getvalue()

    def divide_slides(self) -> dict[str, int]:
        """Put a slide of one word before each shown one. Gives each word's slide number.

        The converter runs all slides together, and these words tell where each starts.
        """
        presentation, links = self._part(_SLIDES), self._part(_SLIDE_LINKS)
        numbers, order = {}, []
        slides = presentation.findall("{*}sldIdLst/{*}sldId")
        for number, (slide, is_shown) in enumerate(zip(slides, self._slides_shown(), strict=True), 1):
            if is_shown:
                word = f"slide{secrets.token_hex(8)}"
                numbers[word] = number
                order += [Element(slide.tag, {_link_attribute(slide): word}), slide]
                kind = f"{_OFFICE}/officeDocument/2006/relationships/slide"
                links.append(Element(links[0].tag, Id=word, Type=kind, Target=f"slides/{word}.xml"))
        for listing in presentation.iterfind("{*}sldIdLst"):
            listing[:] = order
        self._changed[_SLIDES] = ElementTree.tostring(presentation)
        self._changed[_SLIDE_LINKS] = ElementTree.tostring(links)
        self._changed |= {f"ppt/slides/{word}.xml": _DIVIDER.format(word).encode() for word in numbers}
        return numbers

    def _slides_shown(self) -> list[bool]:
        targets = {link.get("Id"): link.get("Target", "") for link in self._part(_SLIDE_LINKS)}
        shown = []
        for slide in self._part(_SLIDES).iterfind("{*}sldIdLst/{*}sldId"):
            target = targets[slide.get(_link_attribute(slide))]
            name = target[1:] if target.startswith("/") else f"ppt/{target}"
            if name not in self._names:
                raise KeyError(name)
            shown.append(self._part(name).get("show") not in ("0", "false"))
        return shown

    def _matching(self, pattern: str) -> list[str]:
        return [name for name in self._names if re.fullmatch(rf"(?:{pattern})(?:\.xml)?", name)]

    def _part(self, name: str) -> Element:
        """An empty element if there is no such part."""
        return ElementTree.fromstring(self._archive.read(name)) if name in self._names else Element("none")


def _attribute(element: Element | None, name: str) -> str | None:
    """In whatever namespace."""
    pairs = element.items() if element is not None else ()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), None)


def _link_attribute(slide: Element) -> str:
    return next((key for key in slide.attrib if key.endswith("}id")), "")
