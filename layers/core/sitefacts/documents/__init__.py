"""Web pages, PDFs, office files, Markdown and text files, read as text."""
