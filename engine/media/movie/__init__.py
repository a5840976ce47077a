"""MOV and MP4 files, through PyAV."""
