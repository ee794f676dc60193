# What `cmake --install` and `cpack -G DEB` deliver, beside the C client and the engine, which have their own rules.
install(TARGETS collided)
if(TARGET collided-import)
  install(TARGETS collided-import DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/collided)
endif()

# The manual comes from running the program, which a cross build cannot do.
if(TARGET collided-import AND NOT CMAKE_CROSSCOMPILING)
  add_custom_command(
    OUTPUT collided.1.gz
    BYPRODUCTS collided.1
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:collided> -DVERSION=${PROJECT_VERSION} -DOUTPUT=collided.1 -P
            ${CMAKE_CURRENT_SOURCE_DIR}/manual.cmake
    COMMAND gzip -9nkf collided.1
    DEPENDS collided collided-import manual.cmake collided.1.in
    VERBATIM)
  add_custom_target(manual ALL DEPENDS collided.1.gz)
  add_dependencies(programs manual)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/collided.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

install(FILES ../completion/collided.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME collided)
install(FILES ../completion/collided.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions RENAME _collided)
# systemd looks in lib, whatever the folder for libraries is.
install(FILES ../systemd/collided.service DESTINATION lib/systemd/system)
install(FILES ../systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME collided.conf)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/proto TYPE DOC OPTIONAL
        REGEX "/proto/generat(e|or)$" EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The collided project" CACHE STRING "The package's maintainer, as NAME <ADDRESS>")
set(CPACK_PACKAGE_DESCRIPTION "Keeps 2D and 3D worlds in memory and answers batches of rays, sweeps, overlaps
and moves, in the present or at a past tick, in MessagePack-RPC over TCP.
Includes the level importer and the C client library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
# The dependencies are read from the programs themselves.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libmsgpack-c-dev | libmsgpack-dev")
set(scripts postinst prerm postrm)
list(TRANSFORM scripts PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
