"""The bundled sample; see README.md."""
