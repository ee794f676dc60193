// The persistence of a server on its own: durable worlds in a data directory.
#pragma once

#include "server/service/service.h"

// Puts the stored worlds into the service, and becomes its persistence.
bool disk_open(service *s, const char *directory, failure *why);
