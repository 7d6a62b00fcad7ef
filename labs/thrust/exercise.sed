# Keeps the comment that opens each step, and puts a gap where its solution was.
/\/\/ Step: /,/\/\/ End of step/{
  /\/\/ Step: /b
  /\/\/ End of step/!d
  s|// End of step|►►► TODO ◄◄◄|
}

# The copy has the shared files at its own top.
s|\.\./\.\./lab\.|../lab.|
