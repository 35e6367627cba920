"""Two published simulation studies. They use only what tmbpy makes public, so a copy can start a study of your own."""
