"""The jars of the peers in tests/peers. Maven fetches them once, to beside the servers."""

import hashlib
import shutil
import subprocess

from . import paths
from .server import cached_folder

COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"

# A JVM that runs for seconds starts sooner with these. A benchmark should leave them out.
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


def jars(peer):
    """The folder of those that the peer's pom.xml names."""
    if not shutil.which("mvn") or not shutil.which("javac"):
        paths.missing(f"the peer {peer.name} needs Maven and a JDK, version 17 or later")
    pom = peer / "pom.xml"

    def fetch(folder):
        command = ["mvn", "-B", "-q", "-f", pom, COPY_JARS, "-DincludeScope=runtime", f"-DoutputDirectory={folder}"]
        subprocess.run(command, check=True)

    return cached_folder(paths.servers / f"{peer.name}-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}", fetch)
