# What differs from SearXNG's defaults. Its secret comes from SEARXNG_SECRET.
use_default_settings:
  engines:
    # Engines that search the whole web and take a language or a region. Left out: icon sets and stock galleries,
    # English-only news, Startpage (it asks for a proof of work), and Mainland engines, which are censored.
    keep_only:
      # Web
      - google cse
      - bing
      - brave
      - duckduckgo
      # News
      - google news
      - bing news
      - brave.news
      - duckduckgo news
      # Images
      - google cse images
      - bing images
      - brave.images
      - duckduckgo images

engines:
  # SearXNG ships with Bing off, and switches Google's own pages on and off between versions.
  - name: bing
    disabled: false
  - name: google news
    disabled: false

search:
  # Without json, it answers Kaiwu with 403.
  formats: [html, json]

server:
  # The limiter allows four JSON searches an hour. Only Kaiwu can reach this instance.
  limiter: false
  public_instance: false
