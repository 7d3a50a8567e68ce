"""What the loop needs for a model that calls tools by itself."""
