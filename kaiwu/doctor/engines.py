"""Which web engines answer from this machine."""

from functools import partial

from kaiwu.doctor import Caution, Checks, Fault
from search.sources.web.engines.probing import Probe, probe_engines

_REMEDIES = {
    "searxng": "Check KAIWU_SEARXNG_URLS. In SearXNG's settings.yml, `search.formats` must have `json` "
    "(or it answers 403), `server.limiter` must be false (or 429), and engines that answer must be enabled.",
    "brave": "Check KAIWU_BRAVE_API_KEY, and your plan's quota.",
}
NO_ENGINE_REMEDY = "Check the network or KAIWU_PROXY, or set KAIWU_SEARXNG_URLS or KAIWU_BRAVE_API_KEY."


def checks() -> Checks:
    probes = probe_engines(["general", "news"])
    for probe in probes:
        suffix = "" if probe.category == "general" else f", {probe.category}"
        yield f"engine {probe.engine.name}{suffix}", partial(_engine, probe)
    if any(probe.engine.scraped for probe in probes):
        yield "web search", partial(_web_search, probes)


def _engine(probe: Probe) -> str:
    if probe.failure and probe.engine.scraped:
        raise Caution(str(probe), "Scraped engines are often blocked. Any that answer take over its queries.")
    if probe.failure:
        remedy = _REMEDIES[probe.engine.name.partition("-")[0]]
        raise (Fault if probe.category == "general" else Caution)(str(probe), remedy)
    if not probe.hits:
        raise Caution("It answers, but found nothing for a common word.", "Check the engines behind it.")
    if probe.lacks_config and probe.category == "general":
        remedy = "Let Kaiwu reach /config. Without it, an empty result is a 502 while any engine there fails."
        raise Caution(f"{probe}, but its /config could not be read.", remedy)
    return str(probe)


def _web_search(probes: list[Probe]) -> str:
    if working := [probe.engine.name for probe in probes if probe.hits and probe.category == "general"]:
        return f"through {', '.join(working)}"
    raise Fault("No engine answers.", NO_ENGINE_REMEDY)
