// The files of net/http/page/, which the build turns into strings.
#pragma once

extern const unsigned char page_index_html[];
extern const unsigned char page_style_css[];
extern const unsigned char page_script_js[];
extern const unsigned char page_icon_svg[];
