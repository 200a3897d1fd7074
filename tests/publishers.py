"""Files in the formats of the public databases, and a server on loopback that publishes them."""

import gzip
import socket
import ssl
import threading
import zlib
from collections import defaultdict
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from textwrap import wrap

from xopen import xopen

import protsvm

PROTEOME = "ecoli/UP000000625_83333.fasta"
GLYCOLYSIS = {
    "2.7.1.11": "6-phosphofructokinase",
    "2.7.1.40": "pyruvate kinase",
    "2.7.2.3": "phosphoglycerate kinase",
    "4.2.1.11": "phosphopyruvate hydratase",
    "5.3.1.1": "triose-phosphate isomerase",
    "5.3.1.9": "glucose-6-phosphate isomerase",
}
RULE = "-" * 71
CLASSES = f"""{RULE}
        ENZYME nomenclature database
{RULE}

Name:        enzclass.txt
Release:     25-May-2022

{RULE}

1. -. -.-  Oxidoreductases.
2. -. -.-  Transferases.
2. 7. -.-   Transferring phosphorus-containing groups.
2. 7. 1.-    Phosphotransferases with an alcohol group
             as acceptor.
2. 7.11.-    Protein-serine/threonine kinases.
3. -. -.-  Hydrolases.
4. -. -.-  Lyases.
5. -. -.-  Isomerases.
6. -. -.-  Ligases.
7. -. -.-  Translocases.
7. 6. 2.-    Linked to the hydrolysis of a nucleoside triphosphate.

{RULE}
 Distributed under the Creative Commons Attribution (CC BY 4.0) License
"""


def save(path, lines):
    text = "".join(f"{line}\n" for line in lines).encode()
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(text, 1) if path.suffix == ".gz" else text)


def fasta(entries):
    for header, sequence in entries:
        yield f">{header}"
        yield from (sequence[start : start + 60] for start in range(0, len(sequence), 60))


def publish_enzymes(folder, proteins, names):
    """``proteins`` has a sequence and a list of EC numbers, which may be empty, by accession."""
    members = defaultdict(list)
    for accession, (_, numbers) in proteins.items():
        for number in numbers:
            members[number].append(f"{accession}, {'X_MOCK':<11};")
    lines = [f"CC   {RULE}", "CC", "CC   ENZYME nomenclature database", "CC"]
    lines += ["CC   Release of 25-May-2022", "//", "ID   1.1.1.74", "DE   Deleted entry.", "//"]
    lines += ["ID   1.1.1.5", "DE   Transferred entry: 1.1.1.303 and 1.1.1.304.", "//"]
    for number, own in members.items():
        lines += [f"ID   {number}", *(f"DE   {part}" for part in wrap(names[number] + ".", 24))]
        lines += [
            "AN   another name.",
            "CA   A = B.",
            "CC   -!- A comment that goes",
            "CC       on.",
        ]
        lines += ["DR   " + "  ".join(own[i : i + 3]) for i in range(0, len(own), 3)] + ["//"]
    save(folder / "enzyme.dat", [*lines, "ID   7.6.2.1", "DE   The last of all.", "//"])
    save(folder / "enzclass.txt", CLASSES.splitlines())
    release = "Release 2014_01 of 22-Jan-2014"
    lines = ["UniProt Knowledgebase Release 2014_01 consists of:"]
    save(
        folder / "reldate.txt",
        [*lines, *(f"UniProtKB/{x} {release}" for x in ("Swiss-Prot", "TrEMBL"))],
    )
    header = "sp|{}|X_MOCK A protein OS=An organism OX=1 PE=1 SV=1"
    entries = ((header.format(accession), text) for accession, (text, _) in proteins.items())
    save(folder / "uniprot_sprot.fasta.gz", fasta(entries))


def publish_scope(folder, domains, names, release="2.08"):
    """``domains`` has an id, a code and a sequence for each."""
    lines = [
        "# dir.des.scope.txt",
        f"# SCOPe release {release} (2021-07-29)  [File format version 1.02]",
    ]
    nodes = {".".join(code.split(".")[: n + 1]) for _, code, _ in domains for n in range(4)}
    for number, node in enumerate(sorted(nodes)):
        kind = ("cl", "cf", "sf", "fa")[node.count(".")]
        lines.append(f"{number}\t{kind}\t{node}\t-\t{names.get(node, 'Another')}")
    lines += [
        f"9{i}\tpx\t{code}\t{name}\t{name[1:5]} A:" for i, (name, code, _) in enumerate(domains)
    ]
    save(folder / f"dir.des.scope.{release}-stable.txt", lines)
    entries = (
        (f"{name} {code} (A:) A domain {{A species}}", s.lower()) for name, code, s in domains
    )
    save(folder / f"astral-scopedom-seqres-gd-sel-gs-bib-95-{release}.fa", fasta(entries))


def publish_pfam(folder, families, features=None):
    """``families`` has the aligned rows by id, for each accession, short name and description.

    ``features`` has more ``#=GF`` lines by short name. The protein of "Q1_MOCK/1-9" is "Q1.1".
    """
    lines, clans = [], []
    for (accession, name, description), members in families.items():
        width, more = max(map(len, members.values())), (features or {}).get(name, [])
        lines += ["# STOCKHOLM 1.0", f"#=GF ID   {name}", f"#=GF AC   {accession}"]
        lines += [f"#=GF DE   {description}", "#=GF GA   21.00 21.00;", "#=GF TP   Domain"]
        lines += [*(f"#=GF {each}" for each in more), "#=GF RN   [1]", "#=GF RT   A title."]
        lines += [f"#=GF SQ   {len(members)}"]
        lines += [f"#=GS {each} AC {each.partition('_')[0]}.1" for each in members]
        lines += [f"{each:<30} {row:.<{width}}" for each, row in members.items()]
        lines += [f"{'#=GC seq_cons':<30} {'.' * width}", "//"]
        clan = next((each[5:] for each in more if each.startswith("CL")), "")
        clans += [f"{accession[:7]}\t{clan}\t{clan and f'Clan_{clan[2:]}'}\t{name}\t{description}"]
    save(folder / "Pfam-A.seed.gz", lines)
    save(folder / "Pfam-A.clans.tsv.gz", clans)
    lines = ["Pfam release       : 37.0", f"Pfam-A families    : {len(families)}"]
    save(folder / "Pfam.version.gz", [*lines, "Date               : 2024-03"])


def publish_amr(folder, nodes, proteins):
    """``nodes`` has a parent, class, subclass and name by id. A protein is a FASTA entry."""
    lines = ["#node_id\tparent_node_id\tgene_symbol\thmm_id\tsubtype\tclass\tsubclass\tfamily_name"]
    lines += ["\t".join([node, up, node, "-", "AMR", *rest]) for node, (up, *rest) in nodes.items()]
    save(folder / "fam.tsv", lines)
    save(folder / "AMRProt.fa", fasta((header, text + "*") for header, text in proteins))
    save(folder / "version.txt", ["2026-05-15.1"])


def gene(record):
    return record.description.partition("GN=")[2].partition(" ")[0]


def publish_proteome(path, data):
    """A part of E. coli's: the enzymes of ``GLYCOLYSIS``, and every 25th protein."""
    wanted = {"pfkA", "pykA", "pykF", "pgk", "eno", "tpiA", "pgi"}
    records = protsvm.read_fasta(data / PROTEOME)
    kept = (r for i, r in enumerate(records) if i % 25 == 0 or gene(r) in wanted)
    save(path, fasta((f"{r.id} {r.description}", r.sequence) for r in kept))


@cache
def glycolysis(data):
    """Ten proteins of the enzyme task for each of six enzymes, none of them from E. coli."""
    own = {record.sequence for record in protsvm.read_fasta(data / PROTEOME)}
    with xopen(data / "enzyme-task/train.tsv.xz") as file:
        numbers = dict(line.split() for line in file)
    found = defaultdict(list)
    with xopen(data / "enzyme-task/train.fa.xz") as file:
        for entry in file.read().split(">")[1:]:
            name, *lines = entry.split()
            if numbers[name] in GLYCOLYSIS and "".join(lines) not in own:
                found[numbers[name]].append((name, ("".join(lines), [numbers[name]])))
    return dict(entry for each in found.values() for entry in each[:: len(each) // 10][:10])


class Handler(BaseHTTPRequestHandler):
    """Serves files, after the mishaps that the server has in store for each."""

    def do_GET(self):
        server, name = self.server, self.path.rpartition("/")[2]
        server.asked.append(name)
        server.headers.append(self.headers)
        mishap = next(server.mishaps.get(name, iter(())), None)
        if not (server.folder / name).is_file():
            mishap = 404
        if isinstance(mishap, int | tuple):
            status, headers = mishap if isinstance(mishap, tuple) else (mishap, {})
            return self.reply(status, {"Content-Length": 6} | headers, b"Later.")
        if mishap == "page":
            return self.reply(200, {}, b"\n<!DOCTYPE html><title>Down for maintenance</title>")
        body = (server.folder / name).read_bytes()
        size, status, headers = len(body), 200, {}
        if server.resumes:
            headers["ETag"] = tag = f'"{zlib.crc32(body)}"'
            if self.headers["Range"] and self.headers["If-Range"] in (None, tag):
                if (start := int(self.headers["Range"][6:-1])) >= size:
                    return self.reply(416, {"Content-Range": f"bytes */{size}"}, b"")
                status, body = 206, body[start:]
                headers["Content-Range"] = f"bytes {start}-{size - 1}/{size}"
        if mishap not in ("no length", "silently cut"):
            headers["Content-Length"] = len(body)
        cut = mishap in ("cut", "silently cut", "garbled")
        self.reply(status, headers, body[: len(body) // 2] if cut else body)
        if mishap == "garbled":
            socket.socket.sendall(self.connection, b"not a TLS record")
        return None

    def do_CONNECT(self):
        self.server.asked.append("a tunnel")
        self.reply(407, {}, b"")

    def reply(self, status, headers, body):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serve(folder, certificate=None):
    """A server with a ``url`` and a ``folder``, the names that were ``asked`` and the ``headers``.

    It ``resumes`` unless told otherwise. In ``mishaps`` a test can put an iterator for a file: of
    HTTP statuses, alone or with headers, "page", "cut", "no length", "silently cut", which is
    both, and "garbled", which breaks TLS. As a proxy it refuses every tunnel.
    """
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}/"
        server.folder, server.resumes = folder, True
        server.asked, server.headers, server.mishaps = [], [], {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
