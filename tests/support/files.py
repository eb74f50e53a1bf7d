"""Small real files of each format, and mail that carries them."""

import io
import zipfile
from xml.sax.saxutils import escape

import xlsxwriter
from PIL import Image

from crm_desktop.host.background.files import AttachmentDownloadJob, FileReadingJob
from tests.support.mail import ANN, ME, mail

_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"


def pdf(*pages, trailer=""):
    font = "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] /MediaBox [0 0 612 792] >>",
    ]
    for text in pages:
        lines = " ".join(f"({line}) '" for line in text.split("\n"))
        stream = f"BT /F 14 Tf 22 TL 72 730 Td {lines} ET"
        page = f"<< /Type /Page /Parent 2 0 R /Resources {font} /Contents {len(objects) + 2} 0 R >>"
        objects += [page, f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream"]
    out, offsets = io.StringIO(), []
    out.write("%PDF-1.4\n")
    for number, body in enumerate(objects, 1):
        offsets.append(f"{out.tell():010} 00000 n \n")
        out.write(f"{number} 0 obj\n{body}\nendobj\n")
    start, size = out.tell(), len(objects) + 1
    out.write(f"xref\n0 {size}\n0000000000 65535 f \n{''.join(offsets)}")
    out.write(f"trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{start}\n%%EOF\n")
    return out.getvalue().encode()


def locked_pdf():
    key = f"<{'ab' * 32}>"
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O {key} /U {key} >> /ID [<01> <01>]"
    return pdf("Hidden", trailer=lock)


def docx(*paragraphs):
    body = "".join(f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p>" for text in paragraphs)
    space = f'xmlns:w="{_SCHEMAS}/wordprocessingml/2006/main"'
    document = f"<w:document {space}><w:body>{body}</w:body></w:document>"
    return _package(
        "word/document.xml", "wordprocessingml.document", {"word/document.xml": document}
    )


def pptx(text):
    spaces = (
        f'xmlns:p="{_SCHEMAS}/presentationml/2006/main" '
        f'xmlns:a="{_SCHEMAS}/drawingml/2006/main" xmlns:r="{_RELATION}"'
    )
    shape = f"<p:sp><p:txBody><a:p><a:r><a:t>{escape(text)}</a:t></a:r></a:p></p:txBody></p:sp>"
    slide = f"<p:sld {spaces}><p:cSld><p:spTree>{shape}</p:spTree></p:cSld></p:sld>"
    slides = '<p:sldIdLst><p:sldId id="256" r:id="r1"/></p:sldIdLst>'
    parts = {
        "ppt/presentation.xml": f"<p:presentation {spaces}>{slides}</p:presentation>",
        "ppt/_rels/presentation.xml.rels": _relation("slide", "slides/slide1.xml"),
        "ppt/slides/slide1.xml": slide,
    }
    return _package("ppt/presentation.xml", "presentationml.presentation", parts)


def xlsx(*rows):
    with xlsxwriter.Workbook(out := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("Model")
        book.add_worksheet("Empty")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return out.getvalue()


def png(colour="teal", size=(320, 200)):
    Image.new("RGB", size, colour).save(out := io.BytesIO(), "PNG")
    return out.getvalue()


def with_files(files, sender=ANN, to=ME, **headers):
    """`files` maps names to contents."""
    message = mail(sender, to, "Here they are.", **headers)
    for name, content in files.items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message


def read_files(store):
    AttachmentDownloadJob(store).step()
    FileReadingJob(store).step()


def stored_files(store, column="text"):
    with store.transaction() as connection:
        return dict(connection.exec_driver_sql(f"SELECT name, {column} FROM files").all())


def named(store, word):
    """The names of the files that have this word in their index entry."""
    with store.transaction() as connection:
        query = "SELECT name FROM files WHERE words @@ CAST(%s AS tsquery) ORDER BY name"
        return connection.exec_driver_sql(query, (word,)).scalars().all()


def on_disk(store):
    return {p.read_bytes() for p in (store.location.data_dir / "files").rglob("*") if p.is_file()}


def _relation(kind, target):
    return (
        f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
        f'<Relationship Id="r1" Type="{_RELATION}/{kind}" Target="{target}"/></Relationships>'
    )


def _package(main, kind, parts):
    types = (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Override PartName="/{main}" '
        f'ContentType="application/vnd.openxmlformats-officedocument.{kind}.main+xml"/></Types>'
    )
    parts = {
        "[Content_Types].xml": types,
        "_rels/.rels": _relation("officeDocument", main),
        **parts,
    }
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()
