"""A stand-in on loopback for the buckets of Copernicus and WorldCover. It serves tiled GeoTIFFs by ranges."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from osgeo import gdal, osr

NO_SUCH_KEY = b"<Error><Code>NoSuchKey</Code><Message>The specified key does not exist.</Message></Error>"


def tile_name(south, west, resolution):
    place = f"{'NS'[south < 0]}{abs(south):02d}_00_{'EW'[west < 0]}{abs(west):03d}_00"
    return f"Copernicus_DSM_COG_{ {30: 10, 90: 30}[resolution] }_{place}_DEM"


class Tiles(ThreadingHTTPServer):
    """`requests` has the method, path and range of each. `fault(number, handler)` may answer one itself."""

    daemon_threads = True

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder = folder
        self.requests = []
        self.bytes_sent = 0
        self.fault = lambda number, handler: False
        self.url = f"http://127.0.0.1:{self.server_port}/dem-{{resolution}}m"
        self.worldcover_url = f"http://127.0.0.1:{self.server_port}/worldcover"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that hangs up is expected."""

    def add(self, south, west, heights, resolution=30, rows=360, columns=360, block=32):
        """A tile laid out as Copernicus's, with its first cell centred on the north-west corner.

        `heights(lon, lat)` gives its values.
        """
        name = tile_name(south, west, resolution)
        path = self.folder / f"dem-{resolution}m" / name / f"{name}.tif"
        path.parent.mkdir(parents=True, exist_ok=True)
        lon, lat = np.meshgrid(west + np.arange(columns) / columns, south + 1 - np.arange(rows) / rows)
        with gdal.ExceptionMgr(), osr.ExceptionMgr():
            dataset = gdal.GetDriverByName("MEM").Create("", columns, rows, 1, gdal.GDT_Float32)
            dataset.SetGeoTransform((west - 0.5 / columns, 1 / columns, 0, south + 1 + 0.5 / rows, 0, -1 / rows))
            reference = osr.SpatialReference()
            reference.ImportFromEPSG(4326)
            dataset.SetSpatialRef(reference)
            dataset.SetMetadataItem("AREA_OR_POINT", "Point")
            dataset.GetRasterBand(1).WriteArray(heights(lon, lat))
            options = ["TILED=YES", f"BLOCKXSIZE={block}", f"BLOCKYSIZE={block}", "COMPRESS=DEFLATE", "PREDICTOR=3"]
            options.append("COPY_SRC_OVERVIEWS=YES")  # puts the directory first, as in a cloud-optimised file
            gdal.GetDriverByName("GTiff").CreateCopy(str(path), dataset, options=options).Close()
        return path

    def worldcover_file(self, south, west):
        place = f"{'NS'[south < 0]}{abs(south):02d}{'EW'[west < 0]}{abs(west):03d}"
        path = self.folder / "worldcover/v200/2021/map" / f"ESA_WorldCover_10m_2021_v200_{place}_Map.tif"
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def add_worldcover(self, south, west, codes, cells=1080, block=64):
        """A tile of three degrees, laid out as WorldCover's. `codes(lon, lat)` gives its values."""
        path = self.worldcover_file(south, west)
        degrees = (np.arange(cells) + 0.5) * 3 / cells
        with gdal.ExceptionMgr(), osr.ExceptionMgr():
            dataset = gdal.GetDriverByName("MEM").Create("", cells, cells, 1, gdal.GDT_Byte)
            dataset.SetGeoTransform((west, 3 / cells, 0, south + 3, 0, -3 / cells))
            reference = osr.SpatialReference()
            reference.ImportFromEPSG(4326)
            dataset.SetSpatialRef(reference)
            dataset.GetRasterBand(1).SetNoDataValue(0)
            dataset.GetRasterBand(1).WriteArray(codes(*np.meshgrid(west + degrees, south + 3 - degrees)))
            options = ["TILED=YES", f"BLOCKXSIZE={block}", f"BLOCKYSIZE={block}", "COMPRESS=DEFLATE"]
            options.append("COPY_SRC_OVERVIEWS=YES")
            gdal.GetDriverByName("GTiff").CreateCopy(str(path), dataset, options=options).Close()
        return path


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self.server.requests.append((self.command, self.path, self.headers["Range"]))
        if not self.server.fault(len(self.server.requests), self):
            self.serve()

    def do_HEAD(self):
        self.do_GET()

    def serve(self, share=1.0):
        """Answer rightly, but hang up after this share of the body. A proxy's request is answered like any other."""
        file = self.server.folder / re.sub(r"^(http://[^/]+)?/", "", self.path)
        if not file.is_file():
            return self.answer(404, NO_SUCH_KEY)
        content = file.read_bytes()
        if not self.headers["Range"]:
            return self.answer(200, content, share=share)
        first, last = map(int, re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"]).groups())
        part = content[first : last + 1]
        return self.answer(206, part, f"bytes {first}-{first + len(part) - 1}/{len(content)}", share)

    def answer(self, status, body, content_range=None, share=1.0):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Accept-Ranges", "bytes")
        if content_range:
            self.send_header("Content-Range", content_range)
        self.end_headers()
        if self.command == "GET":
            self.server.bytes_sent += self.wfile.write(body[: int(share * len(body))])
        return True
