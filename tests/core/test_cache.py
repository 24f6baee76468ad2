from core.cache import TenantCache


async def test_the_cache_stays_within_its_bytes_and_drops_the_oldest():
    cache = TenantCache(1000, size=len, lifetime=lambda _value: 60)

    async def work():
        return "x" * 100

    for key in range(30):
        await cache.load(1, key, work)
    assert [key for key in range(30) if cache.get(1, key)] == list(range(20, 30))
