"""Small photos with a drone's tags, written by Pillow."""

import io

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/" {}>{}</rdf:Description>'
    "</rdf:RDF></x:xmpmeta>"
)
_EXIF = {
    "DateTimeOriginal": "2025:06:14 15:20:00",
    "FocalLengthIn35mmFilm": 24,
    "ExifImageWidth": 4000,
    "ExifImageHeight": 3000,
}
_DJI = {
    "RelativeAltitude": "+40.00",
    "AbsoluteAltitude": "+1340.00",
    "GimbalPitchDegree": "-60.00",
    "GimbalYawDegree": "-90.00",
}


def write_photo(path, place=(9.58, 47.11), size=(40, 30), model="M3T", orientation=1, as_elements=False, **tags):
    """`tags` are EXIF's or DJI's, by name. None leaves one out."""
    tags = {name: value for name, value in (_EXIF | _DJI | tags).items() if value is not None}
    exif = Image.Exif()
    exif[Base.Model] = model
    exif[Base.Orientation] = orientation
    exif[IFD.Exif] = {Base[name]: value for name, value in tags.items() if name in Base.__members__}
    if place:
        exif[IFD.GPSInfo] = _gps(*place)
    dji = {name: value for name, value in tags.items() if name not in Base.__members__}
    if as_elements:
        xmp = _XMP.format("", "".join(f"<drone-dji:{name}>{value}</drone-dji:{name}>" for name, value in dji.items()))
    else:
        xmp = _XMP.format(" ".join(f'drone-dji:{name}="{value}"' for name, value in dji.items()), "")

    picture = io.BytesIO()
    if path.suffix == ".tif":
        exif[Base.XMLPacket] = xmp.encode()
        Image.new("RGB", size).save(picture, "TIFF", exif=exif.tobytes())
    else:
        packet = b"http://ns.adobe.com/xap/1.0/\0" + xmp.encode()
        segment = b"\xff\xe1" + (len(packet) + 2).to_bytes(2, "big") + packet
        Image.new("RGB", size).save(picture, "JPEG", exif=exif, extra=segment)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(picture.getvalue())
    return path


def _gps(lon, lat):
    return {
        GPS.GPSLatitudeRef: "S" if lat < 0 else "N",
        GPS.GPSLatitude: _sexagesimal(lat),
        GPS.GPSLongitudeRef: "W" if lon < 0 else "E",
        GPS.GPSLongitude: _sexagesimal(lon),
        GPS.GPSAltitudeRef: b"\0",
        GPS.GPSAltitude: 1341.5,
    }


def _sexagesimal(angle_deg):
    minutes, seconds = divmod(round(abs(angle_deg) * 3600, 4), 60)
    return (*divmod(minutes, 60), round(seconds, 4))
