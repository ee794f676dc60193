// Talks to systemd, if it started this process, as sd_notify(3) describes.
#pragma once

// Lets the services that wait for this one start.
void supervisor_tell_ready(void);
