//! Records and disturbs a controller's requests to the API server.
