"""Look up DJI's numbers for its aircraft and cameras, and which of its two apps flies each."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..values.aircraft import find_preset
from ..values.cameras import Camera
from ..values.errors import InputError


@dataclass(frozen=True, kw_only=True)
class DjiModel:
    """A model is what a KMZ says of its aircraft.

    The `lenses` are those that record, by the model's own names; an unknown camera has none. The template chooses them
    for the whole mission. A model that `takes_lens_index` is told them in each action too.
    """

    drone: int
    variant: int = 0
    camera: int | None = None
    lenses: tuple[str, ...] = ()
    takes_lens_index: bool = False

    @property
    def records_thermal(self) -> bool:
        """Return whether one of the lenses is thermal."""
        return _THERMAL in self.lenses


_WIDE = "wide"
_VISIBLE = "visable"  # so spelt in files for the M3T and the M4T, and assumed for the M3E and the M4E
_THERMAL = "ir"
PILOT_MODELS = {
    "M3E": DjiModel(drone=77, camera=66, lenses=(_VISIBLE,)),
    "M3T": DjiModel(drone=77, variant=1, camera=67, lenses=(_VISIBLE, _THERMAL)),
    "M30": DjiModel(drone=67, camera=52, lenses=(_WIDE,), takes_lens_index=True),
    "M30T": DjiModel(drone=67, variant=1, camera=53, lenses=(_WIDE, _THERMAL), takes_lens_index=True),
    "M3D": DjiModel(drone=91, camera=80, lenses=(_WIDE,), takes_lens_index=True),
    "M3TD": DjiModel(drone=91, variant=1, camera=81, lenses=(_WIDE, _THERMAL), takes_lens_index=True),
    "M4E": DjiModel(drone=99, camera=88, lenses=(_VISIBLE,)),
    "M4T": DjiModel(drone=99, variant=1, camera=89, lenses=(_VISIBLE, _THERMAL)),
    "M300": DjiModel(drone=60),
    "M350": DjiModel(drone=89),
}
"""DJI Pilot 2 flies these aircraft."""
PAYLOADS = {"H20T": 43, "H30T": 83}
FLY_MODEL = "Mini4Pro"

_MINI_4_PRO = DjiModel(drone=68)
_FORMAT_FOR = {
    **dict.fromkeys(PILOT_MODELS, "wpml"),
    FLY_MODEL: "djifly",
    "ardupilot": "waypoints or plan",
}
_FORMAT_FOR_OTHERS = "kml or gpx, and make the mission in the aircraft's own app"


def preset_name(aircraft: object) -> str | None:
    """Return the name of an aircraft's preset, or None for a team's own aircraft and for none at all."""
    preset = None if aircraft is None else find_preset(str(aircraft))
    return None if preset is None else preset.name


def usual_format(aircraft: object) -> str:
    """Return the format of an aircraft's own app, or GPX if that is not known."""
    name = preset_name(aircraft)
    if name in PILOT_MODELS:
        return "wpml"
    return {FLY_MODEL: "djifly", "ardupilot": "plan"}.get(name or "", "gpx")


def other_format(aircraft: object, format: str) -> str | None:
    """Return the `usual_format` of a preset that the DJI app of this format does not fly, and else None."""
    is_foreign = format in ("wpml", "djifly") and preset_name(aircraft) is not None and usual_format(aircraft) != format
    return usual_format(aircraft) if is_foreign else None


def pilot_model(aircraft: object, own_model: str | None, payload: str | None, camera: Camera | None) -> DjiModel:
    """Return the numbers for the format wpml. `own_model` stands for an aircraft that is no preset.

    A built-in camera stays. Any other is the `payload`, or else the one that the plan's `camera` belongs to.
    """
    name = preset_name(aircraft) or own_model
    if name is None:
        raise InputError(
            f"It is not known which of DJI's models “{aircraft}” is, and the files must name it. Give the DJI model.",
            "dji_model",
        )
    if name not in PILOT_MODELS:
        raise _not_flown(name, "DJI Pilot 2")
    model = PILOT_MODELS[name]
    if model.camera is not None:
        if (
            camera is not None
            and camera.kind == "thermal"
            and not model.records_thermal
            and name != preset_name(aircraft)
        ):
            raise InputError(
                f"It is planned for the thermal camera {camera.name}, and the {name} has no thermal lens. Give a DJI "
                "model that has one, or plan for its own camera.",
                "dji_model",
            )
        return model
    payload = payload or _payload_of(camera)
    if payload is None:
        raise InputError(
            f"The {name} would ignore the camera actions of a file that names no camera. Give the payload: "
            f"{' or '.join(PAYLOADS)}.",
            "payload",
        )
    return replace(model, camera=PAYLOADS[payload], lenses=(_WIDE, _THERMAL))


def lacks_payload(aircraft: object, own_model: str | None, camera: Camera | None) -> bool:
    """Return whether `pilot_model` must be given the payload."""
    model = PILOT_MODELS.get(preset_name(aircraft) or own_model or "")
    return model is not None and model.camera is None and _payload_of(camera) is None


def _payload_of(camera: Camera | None) -> str | None:
    """Return the payload that a camera is a lens of, if its name says so."""
    return next((name for name in PAYLOADS if camera is not None and camera.name.startswith(name)), None)


def fly_model(aircraft: object) -> DjiModel:
    """Return the numbers for the format djifly, in which only those of the Mini 4 Pro are known."""
    name = preset_name(aircraft) or FLY_MODEL
    if name != FLY_MODEL:
        raise _not_flown(name, "DJI Fly")
    return _MINI_4_PRO


def _not_flown(name: str, app: str) -> InputError:
    """Return the error for an aircraft that an app does not fly, which names the format to use."""
    advice = _FORMAT_FOR.get(name, _FORMAT_FOR_OTHERS)
    return InputError(f"{app} does not fly the aircraft {name}. Use the format {advice}.", "format")
