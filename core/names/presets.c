#include "core/names/presets.h"

// Names that would pass for the site's staff, and names that sites want for their own paths.
#define STAFF_WORDS                                                                                \
    "abuse,admin,administrator,billing,help,hostmaster,moderator,noreply,no-reply,official,"       \
    "postmaster,root,security,staff,support,system,webmaster"
#define PATH_WORDS "about,account,api,assets,login,logout,settings,signin,signup,static"
#define SCRIPT_WORDS "null,undefined"
#define HOST_WORDS                                                                                 \
    "app,autoconfig,autodiscover,cdn,ftp,imap,isatap,localhost,mail,mta-sts,mx,ns1,ns2,pop3,smtp," \
    "status,wpad,www"

#define SETTING(name, value) "\"" name "\":\"" value "\""
#define AND(name, value) "," SETTING(name, value)

// clang-format off
static const struct preset presets[] = {
    {"username", "{"
        SETTING("look-alike", "on")
        AND("min-length", "2")
        AND("max-length", "32")
        AND("characters", "[[:L:][:Mn:][:Mc:][:Nd:]._-]")
        AND("reserved-words", STAFF_WORDS "," PATH_WORDS "," SCRIPT_WORDS ",www")
        AND("cool-down", "30d") "}"},
    // No cool-down: whoever can read the mailbox may have the address.
    {"email", "{"
        SETTING("fold", "email")
        AND("max-length", "254")
        AND("characters", "[^[:Z:][:Co:]\\\"(),;<>\\\\:\\\\[\\\\]\\\\\\\\]") "}"},
    {"slug", "{"
        SETTING("max-length", "100")
        AND("characters", "[a-z0-9-]")
        AND("reserved-words", "admin,edit,new," PATH_WORDS "," SCRIPT_WORDS)
        AND("cool-down", "30d") "}"},
    {"subdomain", "{"
        SETTING("fold", "domain")
        AND("look-alike", "on")
        AND("max-length", "63")
        AND("characters", "[[:L:][:Mn:][:Mc:][:Nd:]-]")
        AND("reserved-words", STAFF_WORDS "," PATH_WORDS "," HOST_WORDS)
        AND("cool-down", "90d") "}"},
    // Links live on in print, long after they are given up.
    {"short-link", "{"
        SETTING("fold", "exact")
        AND("max-length", "64")
        AND("characters", "[A-Za-z0-9_-]")
        AND("cool-down", "365d") "}"},
};
// clang-format on

const struct preset *preset_find(struct text name)
{
    for (size_t i = 0; i < COUNT_OF(presets); i++)
        if (text_equal(name, text_of(presets[i].name)))
            return &presets[i];
    return NULL;
}
