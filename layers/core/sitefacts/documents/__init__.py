"""Web pages, PDFs, Markdown and text files, read as text."""
