"""OCR engines, and the engine-independent passes for orientation, skew and small print."""
