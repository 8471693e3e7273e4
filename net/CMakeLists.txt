add_library(dibs_net STATIC
  codec/binary.c codec/codec.c codec/report.c codec/resp_decode.c codec/resp_encode.c
  codec/resp_housekeeping.c compose.c connection.c dispatch.c exposure.c front.c guard.c helpers.c
  listener.c pool.c reactor.c ring.c server.c session.c suffix.c tls.c)
target_link_libraries(dibs_net
  PUBLIC dibs_core OpenSSL::SSL PkgConfig::jansson PkgConfig::uring Threads::Threads)
dibs_strict(dibs_net)
