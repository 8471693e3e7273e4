// The settings that a new namespace can start from. A store keeps what they gave, so changing one
// changes no namespace. Any thread.
#pragma once

#include "core/text.h"

struct preset {
    const char *name;
    const char *settings; // JSON
};

#define PRESET_NAMES "username, email, slug, subdomain or short-link"

// NULL if there is none.
const struct preset *preset_find(struct text name);
