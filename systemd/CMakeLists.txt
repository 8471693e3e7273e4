# systemd looks under lib, never lib64 or a multiarch folder.
dibs_install_template(dibsd.service.in lib/systemd/system/dibsd.service)
install(FILES dibsd.socket DESTINATION lib/systemd/system)
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME dibs.conf)
install(DIRECTORY drop-ins TYPE DOC)
