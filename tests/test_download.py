"""Tests downloads from a server on loopback."""

import hashlib
import ssl

import pytest
import trustme

import gssl
from gssl.data import download
from tests.mirror import mirror, platonov_file

NAME = "chameleon-filtered"
BODY = platonov_file(890, 5)


@pytest.fixture
def point_at(monkeypatch):
    """Makes the given loopback server the only address in the table of sources."""

    def point(server, digest=True):
        checks = [len(server.body), hashlib.sha256(server.body).hexdigest()] if digest else [None, None]
        monkeypatch.setattr(download, "_source_table", lambda: {NAME: [["Set/raw/graph.npz", server.url, *checks]]})
        monkeypatch.delenv("GSSL_OFFLINE")

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "STALL_SECONDS", 0.5)
    return point


def downloaded(home):
    return [path.name for path in (home / "downloads").rglob("*") if path.is_file()]


@pytest.mark.parametrize("digest", [True, False])
def test_each_fault_is_named_and_leaves_nothing_and_then_a_retry_works(digest, point_at, home):
    damaged = "wrong SHA-256" if digest else "could not be read"
    faults = {"cut": "cut off", "wrong digest": damaged, "404": "answered 404", "stall": "stalled"}
    with mirror(BODY) as server:
        point_at(server, digest)
        server.faults += faults
        for message in faults.values():
            with pytest.raises(gssl.GsslError, match=message):
                gssl.load(NAME)
            assert downloaded(home) == []
        reports = []
        assert gssl.load(NAME, progress=reports.append).node_count == 890
        fractions = [progress.fraction for progress in reports if progress.fraction]
        assert len(fractions) > 2 and fractions == sorted(fractions) and fractions[-1] == 1
        gssl.load(NAME)
        assert (downloaded(home), server.requests) == (["graph.npz"], 5)


@pytest.mark.parametrize(("nodes", "classes"), [(889, 5), (890, 4)])
def test_without_a_digest_the_counts_are_checked(nodes, classes, point_at, home):
    with mirror(platonov_file(nodes, classes)) as server:
        point_at(server, digest=False)
        with pytest.raises(gssl.GsslError, match="instead of 890 and 5"):
            gssl.load(NAME)
    assert downloaded(home) == []


def test_certificates_are_verified(point_at, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with mirror(BODY, tls) as server, authority.cert_pem.tempfile() as trusted:
        point_at(server)
        with pytest.raises(gssl.GsslError, match="TLS certificate"):
            gssl.load(NAME)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", trusted)
        assert gssl.load(NAME).node_count == 890


def test_offline_and_local_files_make_no_request(point_at, monkeypatch, tmp_path):
    with mirror(BODY) as server:
        point_at(server)
        monkeypatch.setenv("GSSL_OFFLINE", "1")
        with pytest.raises(gssl.GsslError, match="GSSL_OFFLINE"):
            gssl.load(NAME)
        monkeypatch.delenv("GSSL_OFFLINE")
        monkeypatch.setenv("GSSL_DATA", str(tmp_path))
        (tmp_path / "Set/raw").mkdir(parents=True)
        (tmp_path / "Set/raw/graph.npz").write_bytes(BODY)
        assert (gssl.load(NAME).node_count, server.requests) == (890, 0)
