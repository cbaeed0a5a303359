f1_valid0_00 No tienen mis casas.
f1_valid0_01 Los libros de mi hijo no son nuevos.
f1_valid0_02 No compro la silla roja.
f1_valid0_03 Los libros de la niña son nuevos.
f1_valid0_04 ¿Por qué compra Pedro el libro verde?
f1_valid0_05 La mujer no quiere vender un libro rojo.
f1_valid0_06 María ya no tiene mis sillas.
f1_valid0_07 Ya no los vendemos.
f2_valid0_00 María no compra las sillas grandes.
f2_valid0_01 Ana tiene dos casas.
f2_valid0_02 ¿Dónde está mi silla nueva?
f2_valid0_03 Los barcos no son grandes.
f2_valid0_04 Mis sillas son verdes.
f2_valid0_05 Ya no vendo una silla verde.
f2_valid0_06 ¿Dónde está mi silla verde?
f2_valid0_07 Pedro no tiene el barco viejo del hombre.
f3_valid0_00 La niña ya no vende una silla.
f3_valid0_01 Las sillas son verdes.
f3_valid0_02 No tengo la mesa nueva.
f3_valid0_03 ¿Por qué quieren mi coche nuevo?
f3_valid0_04 No vendo mi mesa nueva.
f3_valid0_05 ¿Por qué compra la niña mis sillas?
f3_valid0_06 Los libros de la mujer son grandes.
f3_valid0_07 Los libros de Ana no son nuevos.
f4_valid0_00 Ana todavía compra un libro nuevo.
f4_valid0_01 ¿Dónde está el libro?
f4_valid0_02 María vende mis mesas grandes.
f4_valid0_03 Quiero vender dos coches.
f4_valid0_04 La niña ya no la compra.
f4_valid0_05 Mi madre también vende mi casa.
f4_valid0_06 Mi hijo no las vende.
f4_valid0_07 Tienen una mesa vieja.
m1_valid0_00 María también compra el coche.
m1_valid0_01 Tienen las casas viejas.
m1_valid0_02 Compramos las casas viejas de mi hijo.
m1_valid0_03 La silla de mi hijo no es grande.
m1_valid0_04 El niño compra mis mesas verdes.
m1_valid0_05 No queremos vender un coche viejo.
m1_valid0_06 Mi hijo no lo vende.
m2_valid0_00 ¿Dónde están las sillas rojas de mi madre?
m2_valid0_01 Tenemos tres coches rojos.
m2_valid0_02 ¿Dónde está la casa grande de Pedro?
m2_valid0_03 Ana todavía tiene mis coches rojos.
m2_valid0_04 Los barcos del hombre son rojos.
m2_valid0_05 La mujer no compra mi barco viejo.
m2_valid0_06 Pedro no quiere vender mi silla vieja.
m3_valid0_00 El hombre también la vende.
m3_valid0_01 No queremos tres barcos verdes.
m3_valid0_02 El hombre también las vende.
m3_valid0_03 Mi madre tiene mis barcos rojos.
m3_valid0_04 ¿Dónde están las sillas viejas de Pedro?
m3_valid0_05 ¿Quién quiere comprar mi silla grande?
m3_valid0_06 La mesa del niño no es vieja.
m4_valid0_00 ¿Por qué quiero el barco?
m4_valid0_01 Luis todavía los quiere comprar.
m4_valid0_02 También tengo mi barco verde.
m4_valid0_03 ¿Por qué compra la niña el coche verde?
m4_valid0_04 Compran una casa roja.
m4_valid0_05 María tiene tres sillas.
m4_valid0_06 Queremos un libro viejo.
