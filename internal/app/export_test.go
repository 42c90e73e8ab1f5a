package app

// Engines gives a test the workflow engine and, in it, the run engine.
var Engines = (*App).workflows
