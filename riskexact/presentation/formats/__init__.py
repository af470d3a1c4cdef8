"""Writers of documents and graphs, one file a format."""
