"""A person's face from a scan folder or a mesh file."""

from pathlib import Path

from models.face.finder import FaceFinder
from models.shape.cleaning import CleanScan, clean_scan
from service.scan.folder import INDEX

MESH_SUFFIXES = (".ply", ".obj", ".glb")
_SPACING_MM = 0.8


def is_scan(path: Path) -> bool:
    if path.is_dir():
        return (path / INDEX).is_file()
    return path.is_file() and (path.name == INDEX or path.suffix.lower() in MESH_SUFFIXES)


def read_clean_scan(path: Path, finder: FaceFinder) -> CleanScan:
    # Both are slow to import, and most enrolments need neither.
    if path.is_dir() or path.name == INDEX:
        from service.scan.decoding import scan_surface

        return clean_scan(scan_surface(path, _SPACING_MM).flipped(), finder)
    from service.meshes import read_mesh

    mesh = read_mesh(path)
    in_camera_axes = mesh.normals[:, 2].mean() < -0.3  # it shows its back, as a range finder's own axes do
    return clean_scan(mesh.flipped() if in_camera_axes else mesh, finder)
