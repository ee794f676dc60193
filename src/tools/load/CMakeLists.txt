file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*.c)
collided_library(load collided_base collided_geom collided_json collided_remote Threads::Threads m)
target_sources(collided_load PRIVATE ${scenarios})
