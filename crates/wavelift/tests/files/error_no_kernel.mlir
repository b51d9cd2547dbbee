// RUN: compile --target gfx942
func.func @host() {
  return
}
