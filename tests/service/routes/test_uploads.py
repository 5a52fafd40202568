"""Read options over HTTP, and uploads of a table that an earlier release stored."""

import gzip
import hashlib
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

from fscore.tables.profile import ReadOptions
from fscore_cli.client import Client
from tests.service.calls import Calls
from tests.service.fixtures import on_embedded
from tests.service.stack import running
from tests.upgrade.record import KEY, visits

MATRIX = pd.DataFrame({"S1": [1.5, 2.5], "S2": [3.5, 4.5], "S3": [0.5, 9.5]}, index=["TP53", "MYC"])


@on_embedded
def test_transpose_reaches_the_service(api):
    data = MATRIX.to_csv().encode()
    turned, plain = api.upload(data, transpose="true"), api.upload(data)
    assert [api.json(f"/datasets/{id}")["rows"] for id in (turned, plain)] == [3, 2]
    assert api.upload(data, transpose="false") == plain
    with Client(str(api.base_url), api.headers["Authorization"].split()[-1]) as client:
        assert str(client.upload(data, ReadOptions(transpose=True)).id) == turned


def test_a_misread_table_is_read_again_and_a_sound_one_keeps_its_id(tmp_path):
    store = Path(__file__).parents[2] / "upgrade" / "0.1.0" / "sqlite.store.gz"
    (tmp_path / "fscore.sqlite").write_bytes(gzip.decompress(store.read_bytes()))
    with running("embedded", api_key=KEY, data_dir=tmp_path) as stack, Calls(stack.url, KEY) as api:
        [old] = [each for each in api.json("/datasets")["items"] if each["name"] == "visits.csv"]
        new = api.upload(visits(0))
        assert api.upload(visits(0)) == new != old["id"]
        alleles = [api.json(f"/datasets/{id}")["columns"][5]["distinct"] for id in (old["id"], new)]
        assert alleles == [2, 4]

        sound = api.upload(data := b"age,died\n61,no\n72,yes\n")
        with closing(sqlite3.connect(tmp_path / "fscore.sqlite")) as db, db:
            as_in_0_1_0 = hashlib.sha256(b"{}" + data).hexdigest()
            db.execute("UPDATE datasets SET fingerprint = ? WHERE rows = 2", [as_in_0_1_0])
        assert api.upload(data) == sound
