"""This package trains Kaiwu's own models. It is not installed with the product."""
