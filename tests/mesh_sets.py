"""Stand-ins for VOCASET and BIWI, which may not be distributed, in those sets' layouts.

VOCASET's is a real head in FLAME's topology whose jaw turns. BIWI's is the ICT head, as that set
has its heads: in millimetres, upside down and facing away.
"""

import io
import pickle
import subprocess
import tarfile

import numpy as np
import trimesh
from scipy.io import wavfile

from lipwright.motion.arkit import SHAPES, columns

SUBJECT = "FaceTalk_170728_03272_TA"
SECONDS = 0.8
_SOUND = (np.random.default_rng(0).normal(size=int(22000 * SECONDS)) * 3000).astype(np.int16)


def opening(times):
    return np.sin(times / SECONDS * 2 * np.pi) ** 2


def pucker(times):
    return np.sin(times / SECONDS * np.pi) ** 8


def flame_sentence(shared, person=0):
    """(frames, 5023, 3) at 60 a second, and the triangles."""
    data = dict(np.load(shared / "heads/flame_open_partial.npz"))
    rest = np.pad(data["identities"][person], ((0, 5023 - 3931), (0, 0)), mode="edge")
    turning = data["weights"][:, 2:3] * np.cross((1, 0, 0), rest - data["J_regressor"][2] @ rest)
    angles = 0.15 * opening(np.arange(int(60 * SECONDS)) / 60)
    return rest + np.multiply.outer(angles, turning), data["faces"]


def ict_sentence(donor):
    """(frames, 23370, 3) at 25 a second, the triangles, and the weights that made them."""
    times = np.arange(int(25 * SECONDS)) / 25
    weights = np.zeros((len(times), len(SHAPES)), np.float32)
    weights[:, columns("jawOpen", "mouthPucker")] = np.c_[0.4 * opening(times), 0.7 * pucker(times)]
    vertices = (donor.rest + np.tensordot(weights, donor.moves, 1)) * (1000, -1000, -1000)
    padding = ((0, 0), (0, 23370 - vertices.shape[1]), (0, 0))
    triangles = np.vstack([donor.triangles, np.resize(range(len(donor.rest), 23370), (4100, 3))])
    return np.pad(np.add(vertices, (20, 0, 900)), padding, mode="edge"), triangles, weights


def _write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def _write_mesh(path, vertices, triangles):
    if path.suffix == ".ply":
        _write(path, trimesh.Trimesh(vertices, triangles, process=False).export(file_type="ply"))
        return
    # With texture coordinates in another order, which tempt a reader to renumber the vertices.
    lines = [f"v {x:.5f} {y:.5f} {z:.5f}" for x, y, z in vertices.tolist()]
    lines += ["vt 0 0", "vt 1 0", "vt 0 1"]
    lines += [f"f {a}/1 {b}/2 {c}/3" for a, b, c in (triangles + 1).tolist()]
    _write(path, "\n".join(["mtllib absent.mtl", *lines, ""]).encode())


def _write_sound(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    wavfile.write(path, 22000, _SOUND)


def vocaset_scans(folder, vertices, triangles):
    for number, frame in enumerate(vertices, start=1):
        name = f"unposedcleaneddata/{SUBJECT}/sentence01/sentence01.{number:06}.ply"
        _write_mesh(folder / name, frame, triangles)
    _write_sound(folder / f"audio/{SUBJECT}/sentence01.wav")


def vocaset_arrays(folder, vertices, triangles):
    np.save(folder / "data_verts.npy", vertices[::-1])
    rows = {frame: len(vertices) - 1 - frame for frame in range(len(vertices))}
    sound = {"audio": _SOUND, "sample_rate": 22000}
    for name, stored in (("subj_seq_to_idx", rows), ("raw_audio_fixed", sound)):
        _write(folder / f"{name}.pkl", pickle.dumps({SUBJECT: {"sentence01": stored}}, 2))
    _write_mesh(folder / "template/FLAME_sample.ply", vertices[0], triangles)


def prepared(folder, vertices, triangles, name=f"{SUBJECT}_sentence01"):
    (folder / "vertices_npy").mkdir(exist_ok=True)
    np.save(folder / f"vertices_npy/{name}.npy", vertices.reshape(len(vertices), -1))
    _write_sound(folder / f"wav/{name}.wav")
    _write_mesh(folder / "templates/template.ply", vertices[0], triangles)


def biwi_scans(folder, vertices, triangles, packed=False):
    _write_mesh(folder / "rigid_scans/F1.obj", vertices[0], triangles)
    frames = {
        f"frame_{number:03}.vl": np.uint32(len(frame)).tobytes() + frame.astype("<f4").tobytes()
        for number, frame in enumerate(vertices, start=1)
    }
    (folder / "faces/F1").mkdir(parents=True)
    if packed:
        with tarfile.open(folder / "faces/F1/e01.tar", "w") as archive:
            for name, data in frames.items():
                member = tarfile.TarInfo(f"e01/{name}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    else:
        for name, data in frames.items():
            _write(folder / "faces/F1/e01" / name, data)
    (folder / "videos").mkdir()
    noise = ["-f", "lavfi", "-i", f"anoisesrc=d={SECONDS}:r=44100"]
    subprocess.run(["ffmpeg", "-v", "error", *noise, folder / "videos/F1_e01.flv"], check=True)
