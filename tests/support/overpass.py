"""A stand-in for an Overpass server on loopback. It applies the queries' tag filters and boxes to the data it holds."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs
from xml.etree import ElementTree

import shapely

_STATEMENT = re.compile(r'(node|way|relation)((?:\["[^"]+"(?:[=~]"[^"]+"(?:,i)?)?\]|\([^()"]+\))+);')
_REMARK = 'runtime error: Query timed out in "query" at line 4 after 2 seconds.'

TURNED_OFF = "The dispatcher (i.e. the database management system) is turned off."


def error_page(error):
    """A page laid out like Overpass's own."""
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<html><head><title>OSM3S Response</title></head><body>\n'
        "<p>The data included in this document is from www.openstreetmap.org.</p>\n"
        f'<p><strong style="color:#FF0000">Error</strong>: runtime error: {error} </p>\n</body></html>'
    ).encode()


def elements_of_xml(text):
    elements = []
    for node in ElementTree.fromstring(text):
        if node.tag in ("node", "way", "relation"):
            element = {
                "type": node.tag,
                "id": int(node.get("id")),
                "tags": {t.get("k"): t.get("v") for t in node.iter("tag")},
            }
            element |= {name: float(node.get(name)) for name in ("lat", "lon") if node.tag == "node"}
            element["nodes"] = [int(nd.get("ref")) for nd in node.iter("nd")]
            element["members"] = [member.attrib | {"ref": int(member.get("ref"))} for member in node.iter("member")]
            elements.append(element)
    return elements


class FakeOverpass:
    """`script` holds what to do with the next requests: a status, bytes to send, both, or the name of a fault."""

    def __init__(self, elements):
        self.by_id = {(element["type"], element["id"]): element for element in elements}
        self.script, self.requests, self.always_json = [], [], False
        self.has_areas = True
        self._stop = threading.Event()
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                query = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["data"][0]
                fake.requests.append({"path": self.path, "agent": self.headers["User-Agent"], "query": query})
                fake._respond(self, query, fake.script.pop(0) if fake.script else None)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/api"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._stop.set()
        self._server.shutdown()
        self._server.server_close()

    def _respond(self, handler, query, fault):
        if fault == "silence":
            self._stop.wait(60)
        if fault in ("silence", "hang up"):
            return
        status, body = self._reply(query, fault)
        handler.send_response(status)
        if fault != "cut without length":
            handler.send_header("Content-Length", str(len(body)))
        handler.end_headers()
        handler.wfile.write(body[: len(body) // 2] if fault in ("cut", "cut without length") else body)

    def _reply(self, query, fault):
        if isinstance(fault, tuple):
            return fault
        if isinstance(fault, bytes):
            return 200, fault
        if isinstance(fault, int):
            return fault, b"<p>Sorry</p>"
        if "is_in" in query and not self.has_areas:
            return 504, error_page(TURNED_OFF)
        return 200, self._body(query, fault)

    def _body(self, query, fault):
        elements = self._select(query)
        if self.always_json:
            reply = {"osm3s": {"timestamp_osm_base": "2022-04-06T15:39:40Z"}, "elements": elements}
            return json.dumps(reply | ({"remark": _REMARK} if fault == "remark" else {})).encode()
        root = ElementTree.Element("osm", version="0.6")
        ElementTree.SubElement(root, "meta", osm_base="2022-04-06T15:39:40Z")
        for element in elements:
            node = ElementTree.SubElement(
                root, element["type"], {k: str(element[k]) for k in ("id", "lat", "lon") if k in element}
            )
            for reference in element.get("nodes", ()):
                ElementTree.SubElement(node, "nd", ref=str(reference))
            for member in element.get("members", ()):
                ElementTree.SubElement(node, "member", {key: str(value) for key, value in member.items()})
            for key, value in element.get("tags", {}).items():
                ElementTree.SubElement(node, "tag", k=key, v=value)
        if fault == "remark":
            ElementTree.SubElement(root, "remark").text = _REMARK
        return ElementTree.tostring(root, "utf-8")

    def _select(self, query):
        """As on the real server, a box finds only outlines that enter it, and is_in only relations with a name."""
        found = set()
        for kind, filters in _STATEMENT.findall(query):
            tags = re.findall(r'\["([^"]+)"(?:[=~]"([^"]+)"(,i)?)?\]', filters)
            place = re.search(r"\(([^()]+)\)", re.sub(r'\["[^"]+"(?:[=~]"[^"]+"(?:,i)?)?\]', "", filters))[1]
            for key, element in self.by_id.items():
                has = element.get("tags", {})
                if key[0] == kind and all(
                    k in has and re.fullmatch(v or ".*", has[k], re.I if i else 0) for k, v, i in tags
                ):
                    if place.startswith("pivot"):
                        lat, lon = map(float, re.search(r"is_in\((.*?),(.*?)\)", query).groups())
                        hit = (kind == "way" or "name" in has) and shapely.contains_xy(
                            shapely.build_area(self._outline(key)), lon, lat
                        )
                    else:
                        south, west, north, east = map(float, place.split(","))
                        hit = self._outline(key).intersects(shapely.box(west, south, east, north))
                    found |= self._with_members(key) if hit else set()
        order = ("node", "way", "relation")
        return [self.by_id[key] for key in sorted(found, key=lambda key: (order.index(key[0]), key[1]))]

    def _children(self, key):
        element = self.by_id[key]
        keys = [("node", n) for n in element.get("nodes", ())] + [
            (m["type"], m["ref"]) for m in element.get("members", ())
        ]
        return [child for child in keys if child in self.by_id and child[0] != "relation"]

    def _with_members(self, key):
        return {key}.union(*(self._with_members(child) for child in self._children(key)))

    def _outline(self, key):
        if key[0] == "relation":
            return shapely.GeometryCollection([self._outline(child) for child in self._children(key)])
        points = [(self.by_id[node]["lon"], self.by_id[node]["lat"]) for node in self._children(key) or [key]]
        return shapely.LineString(points) if len(points) > 1 else shapely.Point(points[0])
