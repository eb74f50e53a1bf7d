"""A field that is declared once, in `domain/fields.py`, works everywhere."""

import pytest

from crm_desktop.domain.fields import FieldType, column_fields
from crm_desktop.domain.filters import FilterCondition, Operator
from crm_desktop.domain.records import RecordKind
from crm_desktop.exporters.formats import ExportRequest, export_to_file
from crm_desktop.services.crm.records.detail import read_record
from crm_desktop.services.crm.records.edits import create_record
from crm_desktop.services.crm.records.listing import ListQuery, all_ids
from tests.importers.files import another, bring

SAMPLES = {
    FieldType.NUMBER: "12",
    FieldType.DATE: "2026-03-15",
    FieldType.CHECKBOX: "yes",
    FieldType.URL: "https://acme.example/a",
    FieldType.LINKEDIN: "linkedin.com/in/zed",
    FieldType.DAYS: "30",
}


@pytest.mark.parametrize(
    ("kind", "forms"), [(RecordKind.CONTACT, ("csv", "vcf")), (RecordKind.COMPANY, ("csv",))]
)
def test_each_column_edits_sorts_filters_and_travels(store, new_database, tmp_path, kind, forms):
    fields = [field for field in column_fields(kind) if not field.required]
    typed = {f: f.choices[0] if f.choices else SAMPLES.get(f.type, f"Its {f.key}") for f in fields}
    expected = {field.key: field.parse(text) for field, text in typed.items()}
    blank, full = create_record(store, kind, "Abe", {}), create_record(store, kind, "Zed", typed)
    for field in fields:
        in_order = all_ids(store, ListQuery(kind, sort=field.key, descending=True))
        assert list(in_order) == [full.id, blank.id], field.key
        how = Operator.TICKED if field.type is FieldType.CHECKBOX else Operator.FILLED
        filled = all_ids(store, ListQuery(kind, filters=(FilterCondition(field.key, how),)))
        assert list(filled) == [full.id], field.key
    for form in forms:
        export_to_file(
            store, request=ExportRequest(kind, form), path=(path := tmp_path / f"out.{form}")
        )
        with another(new_database, tmp_path / form) as other:
            bring(other, path)
            record = read_record(other, full)
            assert {key: record.first(key) for key in expected} == expected, form
