from functools import partial

from kaiwu.doctor import Caution, Checks, Fault
from search.sources.web.calling.probing import Probe, probe_engines

NO_ENGINE_REMEDY = "Check the network or KAIWU_PROXY, or set KAIWU_SEARXNG_URLS or KAIWU_BRAVE_API_KEY."


def checks() -> Checks:
    probes = probe_engines(["general", "news"])
    for probe in probes:
        suffix = "" if probe.category == "general" else f", {probe.category}"
        yield f"engine {probe.engine.name}{suffix}", partial(_engine, probe)
    if any(probe.engine.scraped for probe in probes):
        yield "web search", partial(_web_search, probes)


def _engine(probe: Probe) -> str:
    if probe.failure:
        is_needed = probe.category == "general" and not probe.engine.scraped
        raise (Fault if is_needed else Caution)(str(probe), probe.engine.remedy)
    if not probe.hits:
        raise Caution("It answers, but found nothing for a common word.", "Check the engines behind it.")
    if probe.caveat and probe.category == "general":
        raise Caution(f"{probe}, but {probe.caveat.problem}.", probe.caveat.remedy)
    return str(probe)


def _web_search(probes: list[Probe]) -> str:
    if working := [probe.engine.name for probe in probes if probe.hits and probe.category == "general"]:
        return f"through {', '.join(working)}"
    raise Fault("No engine answers.", NO_ENGINE_REMEDY)
